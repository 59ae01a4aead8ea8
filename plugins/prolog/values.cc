#include "values.h"

#include <SWI-Stream.h>

#include <cstdio>
#include <mutex>
#include <utility>

#include "functions.h"
#include "query.h"

namespace plugin::prolog {
namespace {

struct Value {
  Session* session;
  record_t record;
  std::string identity;  // Its canonical text, which for a blob holds its address.

  static Value& Of(void* value) { return *static_cast<Value*>(value); }
};

template <class Read>
bool AskAbout(void* value, const char* name, int arity, Read read) {
  const Value& own = Value::Of(value);
  return TryOnce(
      own.session, name, arity, [&](term_t at) { Check(PL_recorded(own.record, at)); }, read);
}

bool Holds(void* value, const char* name) {
  return Value::Of(value).session->asks_about_values && AskAbout(value, name, 1, [](Query&) {});
}

mj_term Property(mj_engine* e, void* value, const char* name) {
  return Guard(e, MJ_ERROR, [&] {
    Visit visit(Value::Of(value).session, e);
    Query query;
    query.Open(visit, Own(name, 2), 2,
               [&](term_t at) { Check(PL_recorded(Value::Of(value).record, at)); });
    return query.Next(visit, /*may_run=*/false) ? FromProlog(visit)(query.argument(1))
                                                : MJ_NO_ANSWER;
  });
}

int Print(void* value, char* buffer, size_t size) {
  std::string text;
  if (!AskAbout(value, "value_text", 2, [&](Query& query) { text = TextOf(query.argument(1)); })) {
    text = Value::Of(value).identity;
  }
  return std::snprintf(buffer, size, "%s", text.c_str());
}

mj_term Operate(mj_engine* e, const char* operation, const mj_term* args, size_t count);

struct Matches {
  mj_term Next(mj_engine* e, const mj_term* args) {
    const mj_term operands[] = {/*space=*/0, handle, args[0], mj->boolean(e, true)};
    return solutions.Next(e, operands);
  }

  Published predicate;
  mj_term handle;
  Solutions solutions{predicate, /*may_run=*/false};
};

mj_term HandleOf(Value* value);

const mj_handle_type kValueType = {
    .name = "PrologValue",
    .release =
        [](void* value) {
          PL_erase(Value::Of(value).record);
          delete &Value::Of(value);
        },
    .print = Print,
    .elements = [](mj_engine* e, void* value) { return Property(e, value, "value_elements"); },
    .match =
        [](mj_engine* e, void* value, const mj_term*, mj_stream* answers) {
          return Guard(e, false, [&] {
            const Value& own = Value::Of(value);
            const Visit visit(own.session, e);
            const mj_term handle =
                HandleOf(new Value{own.session, PL_duplicate_record(own.record), own.identity});
            *answers = StreamOver(new Matches{{own.session, Own("value_match", 3), 2}, handle});
            return true;
          });
        },
    .has_match = [](void* value) { return Holds(value, "value_has_match"); },
    .types = [](mj_engine* e, void* value) { return Property(e, value, "value_types"); },
    .applier =
        [](mj_engine* e, void* value) {
          return Holds(value, "value_is_applicable") ? Symbol(e, "prolog-apply") : MJ_NO_ANSWER;
        },
    .is_number = [](void* value) { return Holds(value, "value_is_number"); },
    .operate = Operate,
    .hash = [](void* value) -> uint64_t {
      return std::hash<std::string>()(Value::Of(value).identity);
    },
    .equal = [](void* a, void* b) { return Value::Of(a).identity == Value::Of(b).identity; },
};

mj_term HandleOf(Value* value) {
  return mj->handle(value->session->module, &kValueType, value, 64 + 2 * value->identity.size());
}

mj_term Operate(mj_engine* e, const char* operation, const mj_term* args, size_t count) {
  void* value = nullptr;
  for (size_t i = 0; i < count && !mj->is_handle(args[i], &kValueType, &value);) ++i;
  return Guard(e, MJ_ERROR, [&] {
    return Ask(*Value::Of(value).session, e, "value_operate",
               {Symbol(e, operation), mj->expression(e, args, count)}, Output::kLast);
  });
}

// What a blob holds.
struct Loan {
  int64_t session;
  mj_term handle;

  static const Loan& Of(atom_t blob) {
    return *static_cast<const Loan*>(PL_blob_data(blob, nullptr, nullptr));
  }
};

struct Returns {
  std::mutex mutex;
  std::map<int64_t, std::vector<mj_term>> handles;  // For each session that is alive.
};
// Never destroyed, since Prolog's threads may outlive main().
Returns& returns = *new Returns;

void ForgetReturned(Visit& visit) {
  const std::scoped_lock lock(returns.mutex);
  for (const mj_term handle : std::exchange(returns.handles[visit.session->id], {})) {
    mj->forget(visit.machine, visit.session->lent.extract(handle).mapped());
  }
}

PL_blob_t loan_type = {
    .magic = PL_BLOB_MAGIC,
    .flags = PL_BLOB_UNIQUE,
    .name = "metta_handle",
    .release = [](atom_t blob) -> int {
      const Loan& loan = Loan::Of(blob);
      const std::scoped_lock lock(returns.mutex);
      const auto found = returns.handles.find(loan.session);
      if (found != returns.handles.end()) found->second.push_back(loan.handle);
      return TRUE;
    },
    .write = [](IOSTREAM* out, atom_t blob, int) -> int {
      return Sfprintf(out, "<metta_handle>(%p)", &Loan::Of(blob)) >= 0;
    },
    .acquire =
        [](atom_t blob) {
          const Visit& visit = *Visit::Current();
          const mj_term handle = Loan::Of(blob).handle;
          visit.session->lent.emplace(handle, mj->keep(visit.machine, handle));
        },
};

}  // namespace

bool IsValue(Visit& visit, term_t compound) {
  size_t arity = 0;
  // f() would come back as the atom f.
  if (PL_get_compound_name_arity(compound, nullptr, &arity) && arity == 0) return true;
  if (!visit.session->asks_about_values) return false;
  static const predicate_t kIsValue = Own("is_value", 1);
  return Succeeds(visit, kIsValue, {compound});
}

mj_term GetHandle(Visit& visit, term_t term) {
  void* content = nullptr;
  PL_blob_t* type = nullptr;
  if (PL_get_blob(term, &content, nullptr, &type) && type == &loan_type) {
    const Loan& loan = *static_cast<const Loan*>(content);
    if (loan.session == visit.session->id) return loan.handle;
    throw Failure{"permission_error", "has a handle of another engine from Prolog"};
  }
  std::string identity = TextOf(term, CVT_WRITE_CANONICAL);
  return Must(HandleOf(new Value{visit.session, PL_record(term), std::move(identity)}));
}

size_t PutHandle(Visit& visit, mj_term handle, term_t into) {
  if (void* value = nullptr; mj->is_handle(handle, &kValueType, &value)) {
    Check(PL_recorded(Value::Of(value).record, into));
    return sizeof(void*) * Value::Of(value).identity.size();
  }
  ForgetReturned(visit);
  Loan loan{visit.session->id, handle};
  const term_t blob = PL_new_term_ref();
  Check(blob != 0 && PL_unify_blob(blob, &loan, sizeof loan, &loan_type) &&
        PL_put_term(into, blob));
  return 0;
}

void BeginLending(Session& session) {
  const std::scoped_lock lock(returns.mutex);
  returns.handles[session.id];
}

void EndLending(Session& session) {
  const std::scoped_lock lock(returns.mutex);
  returns.handles.erase(session.id);
}

}  // namespace plugin::prolog
