// Shader text as words and single characters, before any preprocessing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::compiler::frontend {

// Part of the text that it came from.
using Token = std::string_view;

bool in_word(char c);

// Takes the next word, string or other character off `text`. Gives nothing at the end of a line.
Token take_token(std::string_view& text);

// The tokens of each line, without its comments. A comment may join several lines into one.
std::vector<std::vector<Token>> tokens_by_line(std::string_view text);

// Every other character keeps its place.
std::string without_comments(std::string_view text);

}  // namespace lockstep::compiler::frontend
