#include "blockcrs/tools/io/text_reader.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <format>
#include <stdexcept>
#include <system_error>

#include "blockcrs/tools/io/file_error.h"

namespace blockcrs::tools {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
bool EndsField(char c) { return IsBlank(c) || IsLineEnd(c); }
bool StartsComment(char c) { return c == '#' || c == '%'; }

// Whether a number that was parsed from `begin` is a whole field.
template <typename Result>
bool IsWholeField(const char* begin, const Result& result) {
  return result.ec == std::errc() && EndsField(*result.ptr) &&
         result.ptr - begin <= TextReader::kMaxFieldBytes;
}

const char* AfterDigits(const char* text) {
  while (*text >= '0' && *text <= '9') ++text;
  return text;
}

// from_chars takes no plus sign.
const char* AfterPlus(const char* field) {
  return field[0] == '+' && field[1] != '-' ? field + 1 : field;
}

}  // namespace

TextReader::TextReader(const std::string& path)
    : file_(path),
      progress_("reading", file_.stored_size()),
      buffer_(kBufferBytes + 1),
      next_(buffer_.data()),
      end_(next_) {
  Refill();
  const std::string_view head(next_, end_ - next_);
  if (head.starts_with("\xEF\xBB\xBF")) next_ += 3;
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    Fail("this is UTF-16 or UTF-32 text; save it as ASCII or UTF-8");
  }
}

void TextReader::Refill() {
  size_t size = end_ - next_;
  std::memmove(buffer_.data(), next_, size);
  try {
    size += file_.Read(buffer_.data() + size, kBufferBytes - size);
  } catch (const std::runtime_error& error) {
    Fail(std::format("{} at or after this line", error.what()));
  }
  exhausted_ = size < kBufferBytes;
  buffer_[size] = '\n';
  next_ = buffer_.data();
  end_ = next_ + size;
  progress_.Set(file_.stored_position());
}

inline void TextReader::SkipBlanks() {
  for (;;) {
    const char* next = next_;
    while (IsBlank(*next)) ++next;
    next_ = next;
    if (end_ - next > kMaxFieldBytes || exhausted_) return;
    Refill();
  }
}

bool TextReader::NextFieldOrComment() {
  // At the end of the file, errors name the last line that had text.
  const int64_t last_line = line_;
  for (SkipBlanks(); next_ != end_; SkipBlanks()) {
    if (!IsLineEnd(*next_)) return true;
    if (next_[0] == '\n' || next_[1] != '\n') ++line_;
    ++next_;
  }
  line_ = last_line;
  return false;
}

bool TextReader::NextField() {
  while (NextFieldOrComment()) {
    if (!StartsComment(*next_)) return true;
    SkipRestOfLine();
  }
  return false;
}

void TextReader::NextPromised(int64_t done, int64_t total, const char* things) {
  if (!NextField()) {
    Fail(
        std::format("the file ends after {} of the {} {} that its header "
                    "promises",
                    done, total, things));
  }
}

bool TextReader::AtLineEnd() {
  SkipBlanks();
  return IsLineEnd(*next_) || StartsComment(*next_);
}

void TextReader::ExpectLineEnd() {
  constexpr const char* kWhat = "the end of the line";
  if (!AtLineEnd()) FailExpected(kWhat, Word(kWhat));
}

void TextReader::SkipRestOfLine() {
  for (;;) {
    next_ = std::find_if(next_, end_, IsLineEnd);
    if (next_ != end_ || exhausted_) return;
    Refill();
  }
}

std::string_view TextReader::PeekText() {
  SkipBlanks();
  return {next_, static_cast<size_t>(end_ - next_)};
}

std::string_view TextReader::PeekWord() {
  const std::string_view text = PeekText();
  return text.substr(0, std::ranges::find_if(text, EndsField) - text.begin());
}

std::string_view TextReader::Word(const char* what) {
  const std::string_view word = PeekWord();
  if (word.empty()) {
    Fail(std::format("expected {}, but the {} ends", what,
                     next_ == end_ ? "file" : "line"));
  }
  if (word.size() > size_t{kMaxFieldBytes}) FailExpected(what, word);
  next_ += word.size();
  return word;
}

uint64_t TextReader::Unsigned(const char* what) {
  SkipBlanks();
  uint64_t value = 0;
  const auto result = std::from_chars(AfterPlus(next_), end_, value);
  if (IsWholeField(next_, result)) {
    next_ = result.ptr;
    return value;
  }
  // NumPy's and MATLAB's text writers spell 3 as 3.000e+00.
  const char* field = next_;
  const double real = UnusualReal(what);
  if (!(real >= 0 && real < 0x1p53 && real == std::floor(real))) {
    FailExpected(what, std::string_view(field, next_ - field));
  }
  return static_cast<uint64_t>(real);
}

int64_t TextReader::Integer(const char* what, int64_t min, int64_t max) {
  const uint64_t value = Unsigned(what);
  if (max < min || value < static_cast<uint64_t>(min) ||
      value > static_cast<uint64_t>(max)) {
    Fail(std::format("{} is out of range for {} ({})", value, what,
                     max < min ? "the header allows none"
                               : std::format("{} to {}", min, max)));
  }
  return static_cast<int64_t>(value);
}

double TextReader::Real(const char* what) {
  SkipBlanks();
  double value = 0;
  const auto result = fast_float::from_chars(AfterPlus(next_), end_, value);
  if (!IsWholeField(next_, result) || std::isinf(value)) {
    return UnusualReal(what);
  }
  next_ = result.ptr;
  return value;
}

// Fortran's 1.5D+03, infinities, numbers too small or too large, and mistakes.
double TextReader::UnusualReal(const char* what) {
  const std::string_view word = Word(what);
  std::string text(word);
  std::ranges::replace_if(
      text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const char* end = text.data() + text.size();
  double value = 0;
  if (fast_float::from_chars(AfterPlus(text.data()), end, value).ptr != end) {
    FailExpected(what, word);
  }
  if (std::isinf(value) && text.find_first_of("iI") == std::string::npos) {
    Fail(std::format("{:.40} is too large for a double", word));
  }
  return value;
}

double TextReader::FiniteReal(const char* what) {
  const double value = Real(what);
  if (!std::isfinite(value)) FailExpected(what, std::format("{}", value));
  return value;
}

// A number of up to 200 bytes and an exponent below 100 cannot overflow, and so
// needs no converting.
void TextReader::SkipReal(const char* what) {
  SkipBlanks();
  const char* digits = next_ + (*next_ == '-' ? 1 : 0);
  const char* point = AfterDigits(digits);
  const char* end = *point == '.' ? AfterDigits(point + 1) : point;
  if (*end == 'e' && (end[1] == '-' || end[1] == '+')) {
    const ptrdiff_t length = AfterDigits(end + 2) - (end + 2);
    if (length == 1 || length == 2) end += 2 + length;
  }
  if (point != digits && EndsField(*end) && end - next_ <= 200) {
    next_ = end;
  } else {
    Real(what);
  }
}

void TextReader::Fail(const std::string& cause) const { FailAt(line_, cause); }

void TextReader::FailAt(int64_t line, const std::string& cause) const {
  throw FileError(std::format("{}:{}", file_.name(), line), cause);
}

// The file's bytes are escaped, so that they cannot drive a terminal.
void TextReader::FailExpected(const char* what, std::string_view found) const {
  constexpr size_t kShown = 40;
  std::string text;
  for (const char c : found.substr(0, kShown)) {
    text += c >= ' ' && c <= '~'
                ? std::string(1, c)
                : std::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  Fail(std::format("expected {}, found \"{}{}\"", what, text,
                   found.size() > kShown ? "..." : ""));
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return lower;
}

}  // namespace blockcrs::tools
