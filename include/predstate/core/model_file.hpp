#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "predstate/detail/archive.hpp"
#include "predstate/detail/replace_file.hpp"

namespace predstate {

/// The layout of the files that `save` writes. `load` also reads all earlier ones.
inline constexpr std::uint32_t format_version = detail::current_version;

namespace detail {

inline constexpr std::uint64_t max_model_bytes = std::uint64_t{1} << 30U;
inline constexpr std::string_view magic = "PREDSTAT";
inline constexpr std::size_t header_size = 24;

/// CRC-32, as in zip and PNG.
inline std::uint32_t checksum(std::string_view bytes) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < entries.size(); ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) {
        entries[byte] = (entries[byte] >> 1U) ^ ((entries[byte] & 1U) * 0xedb88320U);
      }
    }
    return entries;
  }();
  std::uint32_t remainder = ~0U;
  for (const char byte : bytes) {
    remainder = table[(remainder ^ static_cast<std::uint8_t>(byte)) & 0xffU] ^ (remainder >> 8U);
  }
  return ~remainder;
}

inline std::string with_header(const std::string& body) {
  require(body.size() <= max_model_bytes, "the model has ", body.size(), " bytes; the limit is ",
          max_model_bytes);
  ArchiveWriter header;
  header(format_version, checksum(body), std::uint64_t{body.size()});
  return std::string(magic) + std::move(header).take() + body;
}

struct FileHeader {
  std::uint32_t version = 0;
  std::uint32_t checksum = 0;
};

/// Checks the header of a file of `size` bytes.
inline FileHeader check_header(std::string_view start, std::uint64_t size) {
  require(start.starts_with(magic), "not a predstate model");
  require(start.size() >= header_size, "the model is cut short");
  std::uint32_t version = 0;
  std::uint32_t expected = 0;
  std::uint64_t body_size = 0;
  ArchiveReader(start.substr(magic.size()))(version, expected, body_size);
  require(version >= 1 && version <= format_version, "the model has format version ", version,
          ", but this version of predstate reads only up to ", format_version);
  require(body_size <= max_model_bytes, "the model claims ", body_size, " bytes; the limit is ",
          max_model_bytes);
  require(size - header_size == body_size, "the model is cut short or damaged: it has ", size,
          " bytes instead of ", body_size + header_size);
  return {version, expected};
}

inline std::string read_model_file(const std::filesystem::path& path) {
  std::error_code problem;
  const std::uint64_t size = std::filesystem::file_size(path, problem);
  require(!problem, "cannot read: ", problem.message());
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot read: ", std::strerror(errno));
  std::string bytes(std::min<std::uint64_t>(size, header_size), '\0');
  require(file.read(bytes.data(), std::ssize(bytes)).good(), "cannot read");
  check_header(bytes, size);
  bytes.resize(size);
  require(file.read(&bytes[header_size], static_cast<std::streamsize>(size - header_size)).good(),
          "cannot read");
  return bytes;
}

}  // namespace detail

/// The bytes of a model file.
template <Saveable Model>
std::string to_bytes(const Model& model) {
  detail::ArchiveWriter writer;
  writer(model);
  return detail::with_header(std::move(writer).take());
}

/// `Own` are the rungs and label codecs of your own that the model may hold.
template <Saveable Model, Saveable... Own>
Model from_bytes(std::string_view bytes) {
  const detail::FileHeader header = detail::check_header(bytes, bytes.size());
  bytes.remove_prefix(detail::header_size);
  require(detail::checksum(bytes) == header.checksum, "the model is damaged: its checksum does not match");
  Model model;
  // The headers of rungs and of codecs each declare a `read_own`.
  const std::array<detail::OwnKind, sizeof...(Own)> own{
      detail::OwnKind{Own::saved_name, [](detail::ArchiveReader& archive) {
                        return std::any(read_own(archive, std::type_identity<Own>()));
                      }}...};
  detail::ArchiveReader reader(bytes, header.version, own);
  try {
    reader(model);
    require(reader.at_end(), "it holds more than this type of model");
  } catch (const Error& problem) {
    fail("the model cannot be used: ", problem.what());
  }
  return model;
}

/// An existing file is replaced only once the new one is whole.
template <Saveable Model>
void save(const Model& model, const std::filesystem::path& path) {
  detail::ReplacementFile file(path);
  file.write(to_bytes(model));
  file.commit();
}

template <Saveable Model, Saveable... Own>
Model load(const std::filesystem::path& path) {
  try {
    return from_bytes<Model, Own...>(detail::read_model_file(path));
  } catch (const Error& problem) {
    fail(path.string(), ": ", problem.what());
  }
}

}  // namespace predstate
