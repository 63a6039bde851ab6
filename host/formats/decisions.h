// What a source found out, as the bytes that a cluster's plan holds.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace keyfold {

inline std::string encode_decisions(const nlohmann::json& record) {
  std::string bytes;
  nlohmann::json::to_cbor(record, bytes);
  return bytes;
}

inline nlohmann::json decode_decisions(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace keyfold
