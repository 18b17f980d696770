#ifndef BLOCKCRS_TOOLS_IO_TEXT_READER_H_
#define BLOCKCRS_TOOLS_IO_TEXT_READER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "blockcrs/tools/io/input_file.h"
#include "blockcrs/tools/io/large_vector.h"
#include "blockcrs/tools/io/progress.h"

namespace blockcrs::tools {

// Reads lines of fields, separated by spaces or tabs, in constant memory. Lines
// end in LF, CRLF or CR; a field that starts with '#' or '%' begins a comment;
// a UTF-8 byte-order mark is skipped. Every failure is a FileError with the
// file and the line, in which `what` ("a row index") names the field expected.
class TextReader {
 public:
  static constexpr ptrdiff_t kMaxFieldBytes = 2048;

  explicit TextReader(const std::string& path);

  // Moves over blanks, line ends and comments to the next field. False if the
  // file ends first.
  bool NextField();
  // The same, but stops at a comment too, so that Word() can read it.
  bool NextFieldOrComment();
  // Moves to the next field, which the header has promised: `done` of `total`
  // `things` have been read.
  void NextPromised(int64_t done, int64_t total, const char* things);

  // Whether this line has no more fields.
  bool AtLineEnd();
  void ExpectLineEnd();
  void SkipRestOfLine();

  // These take nothing, and last until the next call. The next field of this
  // line, if any; and the text from there, for kMaxFieldBytes at the least.
  std::string_view PeekWord();
  std::string_view PeekText();

  // Each takes one field of this line. A word lasts until the next call.
  std::string_view Word(const char* what);
  uint64_t Unsigned(const char* what);
  int64_t Integer(const char* what, int64_t min, int64_t max);
  double Real(const char* what);
  double FiniteReal(const char* what);
  void SkipReal(const char* what);  // Fails as Real does, and is faster.

  // Makes room for `count` items that a header promises, but never for more
  // bytes than the file has: a header can lie.
  template <typename T>
  void Reserve(std::vector<T>& items, int64_t count) const {
    ReserveLarge(items,
                 std::min<size_t>(count, file_.stored_size() / sizeof(T)));
  }

  const std::string& name() const { return file_.name(); }
  int64_t line() const { return line_; }
  [[noreturn]] void Fail(const std::string& cause) const;
  [[noreturn]] void FailAt(int64_t line, const std::string& cause) const;
  [[noreturn]] void FailExpected(const char* what,
                                 std::string_view found) const;

 private:
  void Refill();
  void SkipBlanks();
  double UnusualReal(const char* what);

  InputFile file_;
  Progress progress_;
  // [next_, end_) is unread, and *end_ is a line feed. After SkipBlanks it
  // holds the longest field and the byte after it, or the rest of the file.
  std::vector<char> buffer_;
  const char* next_;
  const char* end_;
  bool exhausted_ = false;
  int64_t line_ = 1;
};

// With ASCII letters in lower case.
std::string Lowercase(std::string_view text);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_IO_TEXT_READER_H_
