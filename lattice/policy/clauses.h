// A policy as cp-abe needs it: an `or` of clauses, each of which becomes one capsule.
#pragma once

#include "lattice/policy/policy.h"

namespace portcullis {

constexpr Code kMostBlocks = 4096;

// Tests that must all pass, at most one for each attribute and in the schema's order.
using Clause = std::vector<Test>;

// Empty if the policy has an `or` across attributes, a threshold or no solution.
std::optional<Clause> as_clause(const Policy& policy);
Policy as_policy(const Schema& schema, const Clause& clause);

// How many codes the clause allows, over all attributes. One that it does not mention allows all of its codes.
Code count_blocks(const Schema& schema, const Clause& clause);

// Merges clauses that one capsule can serve. Throws kInvalid if there is no clause, or more than kMostBlocks blocks.
std::vector<Clause> expand_to_clauses(const Schema& schema, const Policy& policy);

}  // namespace portcullis
