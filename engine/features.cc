#include "engine/features.h"

#include "library/aggregation/install.h"
#include "library/assertions/install.h"
#include "library/caching/install.h"
#include "library/conformance/install.h"
#include "library/constraints/install.h"
#include "library/csv/install.h"
#include "library/dates/install.h"
#include "library/declarations/install.h"
#include "library/explain/install.h"
#include "library/files/install.h"
#include "library/first_answers/install.h"
#include "library/git/install.h"
#include "library/json/install.h"
#include "library/limits/install.h"
#include "library/minimal/install.h"
#include "library/mork/install.h"
#include "library/negation/install.h"
#include "library/numbers/install.h"
#include "library/persistence/install.h"
#include "library/reflection/install.h"
#include "library/regex/install.h"
#include "library/restricted/install.h"
#include "library/spaces/install.h"
#include "library/standard/install.h"
#include "library/strings/install.h"
#include "library/tabling/install.h"
#include "library/threads/install.h"
#include "library/trace/install.h"
#include "library/transactions/install.h"
#include "library/typing/install.h"
#include "plugins/prolog/builtin/install.h"
#include "pyext/builtin/install.h"

namespace mj {

std::span<const ShippedFiles::File> EmbeddedFiles() {
  static constexpr ShippedFiles::File kFiles[] = {
#include "engine/embedded.inc"
  };
  return kFiles;
}

Tracer& InstallFeatures(Seams& seams) {
  // These can take over a function's calls. An earlier one's body goes around a later one's.
  Tracer& tracer = InstallTracing(seams);
  [[maybe_unused]] Caching& caching = InstallCaching(seams);
  InstallTabling(seams, caching);
  InstallDeclarations(seams);
  InstallRestricted(seams);

  InstallAggregation(seams);
  InstallAssertions(seams);
  InstallConformance(seams);
  InstallConstraints(seams);
  InstallCsv(seams);
  InstallDates(seams);
  InstallExplain(seams);
  InstallFiles(seams);
  InstallFirstAnswers(seams);
  InstallGit(seams);
  InstallJson(seams);
  InstallMinimal(seams);
  InstallMork(seams);
  InstallNegation(seams);
  InstallNumbers(seams);
  InstallPersistence(seams);
  InstallReflection(seams);
  InstallRegex(seams);
  InstallSpaces(seams);
  InstallSpaceWrites(seams);
  InstallStandard(seams);
  InstallStrings(seams);
  InstallTransactions(seams);
  InstallTyping(seams);
  const TimeLimitOf time_limit_of = InstallLimits(seams);
  InstallThreads(seams, time_limit_of);

  abi::InstallPlugins(seams.host);
  InstallPrologForm(seams);
  InstallPythonSupport(seams);
  return tracer;
}

}  // namespace mj
