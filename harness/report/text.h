// Users' text, made safe for each place that it goes.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::harness::report {

std::string replaced(std::string_view text, char from, std::string_view to);

// Without the blanks at either end.
std::string_view trimmed(std::string_view text);

// Replaces control characters but newline and tab, and bytes that are not UTF-8.
std::string printable(std::string_view text);

std::string html_text(std::string_view text);

// The start of a page, up to its body, with the style that all reports share.
std::string page_head(std::string_view title);

// Quoted where it has to be. What a spreadsheet would take for a formula gets an apostrophe first.
std::string csv_field(std::string_view text);

// One word for a POSIX shell.
std::string shell_word(std::string_view text);

// "1 shader", "2 shaders". A plural is only needed where it is not the word and an s.
std::string counted(size_t count, std::string_view one, std::string_view plural = "");

// Indents every line.
std::string indented(std::string_view text, std::string_view margin);

}  // namespace lockstep::harness::report
