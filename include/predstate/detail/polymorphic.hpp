#pragma once

#include <any>
#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "predstate/detail/archive.hpp"

namespace predstate::detail {

/// An immutable object behind an interface, which is saved after the name of its kind.
template <class Interface>
class Polymorphic {
 public:
  Polymorphic() = default;

  template <std::derived_from<Interface> T>
  Polymorphic(T object, std::string_view kind = T::saved_name)
      : object_(std::make_shared<const T>(std::move(object))),
        kind_(kind),
        write_([](const Interface& held, ArchiveWriter& archive) {
          T::fields(static_cast<const T&>(held), archive);
        }) {}

  const Interface* operator->() const { return object_.get(); }
  const Interface& operator*() const { return *object_; }
  [[nodiscard]] std::string_view kind() const { return kind_; }

  /// Null if it is of another type.
  template <class T>
  [[nodiscard]] const T* as() const {
    return dynamic_cast<const T*>(object_.get());
  }

  void write(ArchiveWriter& archive) const {
    archive(kind_);
    write_(*object_, archive);
  }

  /// Reads the members of a `T`, whose kind has been read.
  template <std::derived_from<Interface> T>
  static Polymorphic read(ArchiveReader& archive, std::string_view kind = T::saved_name) {
    T object;
    archive.read_members(object);
    return {std::move(object), kind};
  }

  /// The same for a kind that is not the library's.
  static Polymorphic read_own(ArchiveReader& archive, std::string_view kind) {
    for (const OwnKind& own : archive.own_kinds()) {
      if (own.name == kind) {
        const std::any part = own.read(archive);
        require(part.type() == typeid(Polymorphic), "it holds a '", kind, "' in the wrong place");
        return std::any_cast<Polymorphic>(part);
      }
    }
    fail("it holds a part of the unknown kind '", kind,
         "'; name a type of your own after the model's in `load`");
  }

 private:
  std::shared_ptr<const Interface> object_;
  std::string_view kind_;
  void (*write_)(const Interface&, ArchiveWriter&) = nullptr;
};

}  // namespace predstate::detail
