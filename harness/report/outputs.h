// The files of an output folder.
#pragma once

#include "harness/report/results.h"

namespace lockstep::harness::report {

inline constexpr char kResultsFile[] = "results.json";

// results.csv, failures.csv, results.json, junit.xml and report.html, each whole or not at all.
// The images that the results name must be in the folder.
void write_outputs(const Run& run, const std::string& folder);

std::string to_html(const Run& run, const std::string& folder);

// Joins the output folders of a suite's shards into one. Refuses shards that are missing, or given
// twice, or from different splits.
Run merge(const std::vector<std::string>& shards, const std::string& folder);

}  // namespace lockstep::harness::report
