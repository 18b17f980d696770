// zlib's and libbz2's own file interfaces both end in silence at some kinds of
// second stream, so this drives the decompressors itself.

#include "blockcrs/tools/io/input_file.h"

#include <bzlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <stdexcept>

#include "blockcrs/tools/io/file_error.h"

namespace blockcrs::tools {

// One compressed stream.
class Decompressor {
 public:
  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Takes from the front of `in`, and advances `out` towards `end`. Returns
  // whether the stream is over.
  virtual bool Run(std::string_view& in, char*& out, char* end) = 0;
};

namespace {

constexpr size_t kBufferBytes = size_t{64} << 10;

struct Gzip {
  using Stream = z_stream;
  static constexpr int kOk = Z_OK;
  static constexpr int kEnd = Z_STREAM_END;

  static int Open(Stream* stream) {
    return inflateInit2(stream, 16 + MAX_WBITS);
  }
  static int Step(Stream* stream) {
    const int status = inflate(stream, Z_NO_FLUSH);
    return status == Z_BUF_ERROR ? Z_OK : status;  // It wants more input.
  }
  static void Close(Stream* stream) { inflateEnd(stream); }
};

struct Bzip2 {
  using Stream = bz_stream;
  static constexpr int kOk = BZ_OK;
  static constexpr int kEnd = BZ_STREAM_END;

  static int Open(Stream* stream) { return BZ2_bzDecompressInit(stream, 0, 0); }
  static int Step(Stream* stream) { return BZ2_bzDecompress(stream); }
  static void Close(Stream* stream) { BZ2_bzDecompressEnd(stream); }
};

template <typename Codec>
class DecompressorOf final : public Decompressor {
 public:
  static std::unique_ptr<Decompressor> Make() {
    return std::make_unique<DecompressorOf>();
  }

  DecompressorOf() {
    if (Codec::Open(&stream_) != Codec::kOk) throw std::bad_alloc();
  }
  ~DecompressorOf() override { Codec::Close(&stream_); }

  bool Run(std::string_view& in, char*& out, char* end) override {
    using Bytes = decltype(stream_.next_out);
    stream_.next_in = reinterpret_cast<Bytes>(const_cast<char*>(in.data()));
    stream_.avail_in = static_cast<unsigned>(in.size());
    stream_.next_out = reinterpret_cast<Bytes>(out);
    stream_.avail_out = static_cast<unsigned>(end - out);
    const int status = Codec::Step(&stream_);
    if (status != Codec::kOk && status != Codec::kEnd) {
      throw std::runtime_error("the compressed data is damaged");
    }
    in.remove_prefix(in.size() - stream_.avail_in);
    out = end - stream_.avail_out;
    return status == Codec::kEnd;
  }

 private:
  typename Codec::Stream stream_{};
};

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "<stdin>" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb")
                        : std::fopen(path.c_str(), "rb"),
            std::fclose) {
  if (!file_) throw FileError(name_, std::strerror(errno));
  struct stat status{};
  fstat(fileno(file_.get()), &status);
  if (S_ISDIR(status.st_mode)) throw FileError(name_, std::strerror(EISDIR));
  if (S_ISREG(status.st_mode)) stored_size_ = status.st_size;
  buffer_.resize(kBufferBytes);
}

InputFile::~InputFile() = default;

size_t InputFile::Read(char* data, size_t size) {
  if (stored_position_ == 0 && Refill()) {
    if (pending_.starts_with("\x1f\x8b"))
      open_stream_ = DecompressorOf<Gzip>::Make;
    if (pending_.starts_with("BZh")) open_stream_ = DecompressorOf<Bzip2>::Make;
  }
  if (open_stream_ != nullptr) return Decompress(data, size);
  const size_t count = pending_.copy(data, size);
  pending_.remove_prefix(count);
  return count + ReadStored(data + count, size - count);
}

size_t InputFile::Decompress(char* data, size_t size) {
  char* out = data;
  for (char* const end = data + size; out < end;) {
    const bool drained = !Refill();
    if (!stream_) {
      if (drained) break;
      pending_.remove_prefix(
          std::min(pending_.find_first_not_of('\0'), pending_.size()));
      if (pending_.empty()) continue;
      stream_ = open_stream_();
    }
    if (stream_->Run(pending_, out, end)) {
      stream_.reset();
    } else if (drained && out < end) {
      throw std::runtime_error("the compressed data is truncated");
    }
  }
  return out - data;
}

bool InputFile::Refill() {
  if (pending_.empty()) {
    pending_ = {buffer_.data(), ReadStored(buffer_.data(), buffer_.size())};
  }
  return !pending_.empty();
}

size_t InputFile::ReadStored(char* data, size_t size) {
  const size_t count = std::fread(data, 1, size, file_.get());
  if (std::ferror(file_.get()) != 0)
    throw std::runtime_error(std::strerror(errno));
  stored_position_ += static_cast<int64_t>(count);
  return count;
}

}  // namespace blockcrs::tools
