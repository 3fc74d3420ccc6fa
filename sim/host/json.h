// Writes the JSON that the C ABI answers in.
#pragma once

#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

namespace sim::host {

class Json {
 public:
  Json() : text_("null") {}
  Json(const char* value) : Json(std::string(value)) {}
  Json(const std::string& value) : text_("\"") {
    for (unsigned char c : value) {
      if (c < ' ' || c == '"' || c == '\\') {
        text_ += Format("\\u%04x", c);
      } else {
        text_ += c;
      }
    }
    text_ += '"';
  }
  Json(bool value) : text_(value ? "true" : "false") {}
  // In billionths, so that it needs no decimal point, which the locale could change.
  Json(double value) : text_(std::isfinite(value) ? Format("%.0fe-9", value * 1e9) : "NaN") {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Json(T value) : text_(std::to_string(value)) {}

  static Json Object(std::initializer_list<std::pair<const char*, Json>> fields) {
    return Join('{', fields, '}',
                [](const auto& field) { return Json(field.first).text_ + ':' + field.second.text_; });
  }
  template <typename Items, typename Convert>
  static Json Array(const Items& items, Convert convert) {
    return Join('[', items, ']', [&](const auto& item) { return Json(convert(item)).text_; });
  }
  template <typename Items>
  static Json Array(const Items& items) {
    return Array(items, [](const auto& item) { return item; });
  }

  const std::string& Text() const { return text_; }

 private:
  template <typename T>
  static std::string Format(const char* format, T value) {
    char text[64];
    std::snprintf(text, sizeof(text), format, value);
    return text;
  }

  template <typename Items, typename Spell>
  static Json Join(char open, const Items& items, char close, Spell spell) {
    Json result;
    result.text_ = open;
    for (const auto& item : items) result.text_ += (result.text_.size() > 1 ? "," : "") + spell(item);
    result.text_ += close;
    return result;
  }

  std::string text_;
};

}  // namespace sim::host
