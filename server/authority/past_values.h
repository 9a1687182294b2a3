#pragma once

#include <map>

#include "lattice/policy/policy.h"
#include "server/authority/storage/database.h"

namespace portcullis {

// A cp-abe key says yes or no to every yes/no attribute of its version, and cannot say "unknown". Once a schema has
// dropped or renamed such an attribute, a grant no longer gives its value. So each person's last values are kept, and
// whoever has none gets no key for the versions that had it.
class PastValues {
 public:
  explicit PastValues(std::string_view stored);
  std::string text() const;

  // From a grant that is ending, or whose schema is.
  void remember(const Schema& schema, std::string_view attributes);

  // An admin may add dropped attributes to a grant, as `intern=no`. This takes their values, appends them to `stated`,
  // and returns the rest. Throws kInvalid.
  std::string take_stated(std::string_view attributes, const Schema& newest,
                          const std::vector<std::string>& all_schemas, std::string& stated);

  // Sets what `newest` has dropped in the attributes that a grant has under an `earlier` schema. Returns the name of an
  // attribute whose value is not known, if there is one.
  std::optional<std::string> fill_in(Attributes& attributes, const Schema& earlier, const Schema& newest,
                                     std::string_view grant) const;

 private:
  enum class Past : char { kYes = 'y', kNo = 'n', kNoLonger = 'l' };

  std::map<std::string, Past> values_;
};

// `remember`, for a person's stored values.
void remember_values(Database& database, const std::string& principal, const std::string& authority,
                     const Schema& schema, std::string_view attributes);

}  // namespace portcullis
