#pragma once

#include <any>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "predstate/core/error.hpp"
#include "predstate/core/matrix.hpp"
#include "predstate/detail/migrations.hpp"

// A type takes part in saving by being default-constructible and listing its members:
//
//     static void fields(auto& self, auto& archive) { archive(self.weights_, self.bias_); }
//
// Members may be numbers, enums, strings, Eigen matrices, vectors, optionals, variants and other such
// types. An optional `static constexpr std::string_view saved_name` is checked on loading. An optional
// `void validate() const` runs after loading, and must throw unless the object is safe to use.

namespace predstate {

static_assert(std::endian::native == std::endian::little && sizeof(Index) == 8,
              "model files are written from a little-endian 64-bit layout");

namespace detail {

template <class T>
concept PlainNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept DenseMatrix = std::is_base_of_v<Eigen::PlainObjectBase<T>, T>;
template <class T>
concept Named = std::is_convertible_v<decltype(T::saved_name), std::string_view>;

template <class T>
inline constexpr bool can_validate = requires(const T& value) { value.validate(); };

class ArchiveWriter {
 public:
  template <class... Members>
  void operator()(const Members&... members) {
    (write(members), ...);
  }

  [[nodiscard]] std::string take() && { return std::move(bytes_); }

 private:
  void append(const void* data, std::size_t size) {
    if (size > 0) {
      bytes_.append(static_cast<const char*>(data), size);
    }
  }

  template <class T>
  void write(const T& value) {
    if constexpr (PlainNumber<T>) {
      append(&value, sizeof value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      write(std::ssize(value));
      bytes_ += value;
    } else if constexpr (DenseMatrix<T>) {
      (*this)(value.rows(), value.cols());
      append(value.data(), value.size() * sizeof(typename T::Scalar));
    } else {
      if constexpr (Named<T>) {
        write(T::saved_name);
      }
      T::fields(value, *this);
    }
  }

  template <class T>
  void write(const std::vector<T>& items) {
    write(std::ssize(items));
    for (const T& item : items) {
      write(item);
    }
  }

  template <class T>
  void write(const std::optional<T>& item) {
    write(item.has_value());
    if (item) {
      write(*item);
    }
  }

  template <class... Kinds>
  void write(const std::variant<Kinds...>& item) {
    write(static_cast<Index>(item.index()));
    std::visit([this](const auto& held) { this->write(held); }, item);
  }

  std::string bytes_;
};

class ArchiveReader;

/// How to read a rung or a label codec of the user's own.
struct OwnKind {
  std::string_view name;
  std::any (*read)(ArchiveReader&);
};

/// Trusts nothing: no size that it reads can make it allocate much more than the bytes that remain.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes, std::uint32_t version = current_version,
                         std::span<const OwnKind> own = {})
      : rest_(bytes), version_(version), own_(own) {}

  template <class... Members>
  void operator()(Members&... members) {
    (read(members), ...);
  }

  /// An object without its name.
  template <class T>
  void read_members(T& value) {
    read_fields(value);
    if constexpr (can_validate<T>) {
      value.validate();
    }
  }

  [[nodiscard]] std::span<const OwnKind> own_kinds() const { return own_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  void copy_to(void* data, std::size_t size) {
    require(size <= rest_.size(), "it ends in the middle of a value");
    if (size > 0) {
      std::memcpy(data, rest_.data(), size);
    }
    rest_.remove_prefix(size);
  }

  Index read_count(Index limit) {
    Index count = 0;
    read(count);
    require(count >= 0 && count <= limit, "it holds an impossible size");
    return count;
  }

  void read(bool& value) {
    std::uint8_t byte = 0;
    read(byte);
    value = byte != 0;
  }

  void read(std::string& text) {
    text.resize(read_count(std::ssize(rest_)));
    copy_to(text.data(), text.size());
  }

  template <class T>
  void read(T& value) {
    if constexpr (PlainNumber<T>) {
      copy_to(&value, sizeof value);
    } else if constexpr (DenseMatrix<T>) {
      const Index room = std::ssize(rest_) / Index{sizeof(typename T::Scalar)};
      const Index rows = read_count(std::max(room, max_rows));
      const Index columns = read_count(rows > 0 ? room / rows : max_rows);
      require((T::RowsAtCompileTime == Eigen::Dynamic || T::RowsAtCompileTime == rows) &&
                  (T::ColsAtCompileTime == Eigen::Dynamic || T::ColsAtCompileTime == columns),
              "it holds a matrix of the wrong shape");
      value.resize(rows, columns);
      copy_to(value.data(), value.size() * sizeof(typename T::Scalar));
    } else {
      if constexpr (Named<T>) {
        expect_name(T::saved_name);
      }
      read_members(value);
    }
  }

  template <class T>
  void read_fields(T& value) {
    if constexpr (changed_after<Version1, T, ArchiveReader>) {
      if (version_ == 1) {
        return Version1::read(value, *this);
      }
    }
    T::fields(value, *this);
  }

  void expect_name(std::string_view expected) {
    std::string name;
    read(name);
    require(name == expected, "it holds another type of model: a part of type '", expected, "' was expected");
  }

  template <class T>
  void read(std::vector<T>& items) {
    items.clear();
    for (Index count = read_count(std::ssize(rest_)); count > 0; --count) {
      read(items.emplace_back());
    }
  }

  template <class T>
  void read(std::optional<T>& item) {
    bool present = false;
    read(present);
    item.reset();
    if (present) {
      item = T();
      read(*item);
    }
  }

  template <class... Kinds>
  void read(std::variant<Kinds...>& item) {
    Index index = read_count(sizeof...(Kinds) - 1);
    ((index-- == 0 ? read(item.template emplace<Kinds>()) : void()), ...);
  }

  std::string_view rest_;
  std::uint32_t version_;
  std::span<const OwnKind> own_;
};

}  // namespace detail

template <class T>
concept Saveable = std::default_initializable<T> &&
                   requires(T& value, detail::ArchiveReader& reader) { T::fields(value, reader); };

}  // namespace predstate
