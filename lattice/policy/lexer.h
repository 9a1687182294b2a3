// The words of policies and attribute lists.
#pragma once

#include <cstdint>
#include <string>

namespace portcullis {

// Whether it is `and`, `or`, `not`, `in`, `of`, `true` or `false`, which name no attribute. The word is folded.
bool is_keyword(std::string_view word);

// Between double quotes, which both the lexer and TOML read back.
std::string quote(std::string_view value);

// As it is, if it is one word, else quoted.
std::string quote_if_needed(std::string_view value);

// Reads one token ahead. Its errors are kInvalid, and give the position in characters from 1.
class Lexer {
 public:
  enum Kind : uint8_t { kWord, kQuoted, kSymbol, kEnd };

  struct Token {
    Kind kind = kEnd;
    std::string text;    // in NFC, without quotes
    std::string folded;  // what to match against the grammar; `&&` is `and`, and so on
    size_t position = 0;
  };

  // `what` names the text in errors.
  Lexer(std::string_view text, const char* what);

  const Token& peek() const { return next_; }
  Token take();

  // Takes the next token if it is this keyword or symbol.
  bool accept(std::string_view folded);
  void expect(std::string_view folded);

  [[noreturn]] void fail(const Token& at, const std::string& cause) const;
  [[noreturn]] void fail_expecting(const std::string& wanted) const;

 private:
  void read_word(Token& token);
  void read_quoted(Token& token);
  void read_symbol(Token& token);

  const char* what_;
  std::u32string text_;
  size_t at_ = 0;
  Token next_;
};

}  // namespace portcullis
