#pragma once

#include <algorithm>

namespace predstate::detail {

template <class Items, class Item>
bool lists(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

}  // namespace predstate::detail
