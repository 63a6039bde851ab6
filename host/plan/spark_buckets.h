// The keys of --partitioner spark, each with the type that Spark will see in the written files.
#pragma once

#include "host/plan/key_columns.h"

namespace keyfold {

// Refuses a key of a type that Spark lacks.
std::vector<PartitionKey> spark_bucket_keys(const BoundStage& bound, const Schema& schema, const Zone& zone,
                                            ExtraColumns& extra);

// Whether a value has one hash under both types.
bool hash_alike(const StoredType& a, const StoredType& b);

}  // namespace keyfold
