// The files of an output folder.
#pragma once

#include "harness/report/results.h"

namespace lockstep::harness::report {

inline constexpr char kResultsFile[] = "results.json";

// Replaces what an earlier run left with the outputs of one that has not finished, so that however
// this one ends, nothing in the folder shows a pass that did not happen.
void start_outputs(const std::string& folder);

// results.csv, failures.csv, results.json, junit.xml and report.html, each whole or not at all.
// The images that the results name must be in the folder.
void write_outputs(const Run& run, const std::string& folder);

std::string to_html(const Run& run, const std::string& folder);

// Joins the output folders of a suite's shards into one. Refuses shards that are missing, or given
// twice, or from runs of different tests or options.
Run merge(const std::vector<std::string>& shards, const std::string& folder);

}  // namespace lockstep::harness::report
