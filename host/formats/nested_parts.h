// What a name such as user.address.city or items[1].sku means within a stored column, and which leaves it needs.
#pragma once

#include "host/columns/packed_value.h"
#include "host/formats/source.h"

namespace keyfold {

struct NestedPart {
  std::vector<packed::Step> steps;
  StoredType stored;
  Names fields;  // Those of the structs on the way, as Uses::parts has them.
};

// `name` is the column's, and `steps` are what follows it. Throws if the type has no such part.
NestedPart find_part(const StoredType& whole, std::string name, std::span<const NameStep> steps,
                     const ValueSyntax& syntax);

// How many items a list or a map has.
NestedPart length_part();

// The numbers of the leaves that these uses need, from 0 up. Each list on the way keeps one, and each map its keys.
std::vector<int> leaves_in_use(const TableField& field, const Uses& uses);

}  // namespace keyfold
