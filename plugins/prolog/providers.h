// Spaces that Prolog keeps. The hooks are called from providers.pl.
#pragma once

#include <set>

#include "session.h"

namespace plugin::prolog {

// `offers` has the names of offers/2.
mj_provider ProviderFor(Session& session, const std::set<std::string>& offers);

}  // namespace plugin::prolog
