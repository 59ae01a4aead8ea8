// What the shipped C++ plugins share. It rests on the public header alone.
//
// Inside a plugin a failure is an exception, and Guard() turns it into an error of the engine at
// each callback's edge.
#pragma once

#include <metta.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace plugin {

inline const mj_api* mj = nullptr;

struct Failure {
  const char* kind = nullptr;  // Null if the engine has raised already.
  std::string message;
  mj_severity severity = MJ_ORDINARY;
};

inline mj_term Symbol(mj_engine* e, std::string_view name) {
  return mj->transient_symbol(e, name.data(), name.size());
}
inline mj_term Expression(mj_engine* e, const std::vector<mj_term>& elements) {
  return mj->expression(e, elements.data(), elements.size());
}

template <class Result, class Body>
Result Guard(mj_engine* e, Result failed, Body body) {
  const auto raise = [e](const Failure& failure) {
    const mj_term words = mj->string(e, failure.message.data(), failure.message.size());
    mj->raise(e, failure.severity, Expression(e, {Symbol(e, failure.kind), words}),
              failure.message.c_str());
  };
  try {
    return body();
  } catch (const Failure& failure) {
    if (failure.kind != nullptr) raise(failure);
  } catch (const std::exception& failure) {
    raise({"resource_error", std::string("has failed: ") + failure.what()});
  }
  return failed;
}

inline std::vector<mj_term> Elements(mj_term term) {
  std::vector<mj_term> elements(mj->elements(term, nullptr, 0));
  mj->elements(term, elements.data(), elements.size());
  return elements;
}

inline std::string Encode(mj_engine* e, mj_term term) {
  size_t size = 0;
  const char* text = mj->encode(e, term, &size);
  if (text == nullptr) throw Failure{};
  return {text, size};
}
// Nothing for a term with variables, and for one that no database can hold.
inline std::optional<std::string> KeyOf(mj_engine* e, mj_term term) {
  size_t size = 0;
  const char* text = mj->is_ground(e, term) ? mj->encode(e, term, &size) : nullptr;
  return text != nullptr ? std::optional(std::string(text, size)) : std::nullopt;
}
inline mj_term Decode(mj_engine* e, std::string_view text) {
  const mj_term term = mj->decode(e, text.data(), text.size());
  if (term == MJ_ERROR) throw Failure{};
  return term;
}
inline std::string Shown(mj_engine* e, mj_term term) {
  return std::string("`") + mj->print(e, term, nullptr) + "`";
}

// An argument that is a symbol or a string.
inline std::string Text(mj_engine* e, mj_term term, int position, const char* expected) {
  size_t size = 0;
  const char* text = mj->text(e, term, &size);
  if (text != nullptr && std::string_view(text, size).find('\0') == std::string_view::npos) {
    return {text, size};
  }
  mj->bad_argument(e, position, expected, term);
  throw Failure{};
}

// Atoms that are read as they are asked for. They are those of the moment when it was made,
// whatever is written meanwhile.
class Rows {
 public:
  virtual ~Rows() = default;
  struct Row {
    mj_term atom = MJ_NO_ANSWER;  // That is the end.
    bool sure = true;             // It is known to unify with the pattern that was asked for.
  };
  virtual Row Next(mj_engine* e) = 0;
};

// The next atom that unifies with a pattern, which is made only if a row is in doubt.
template <class MakePattern>
mj_term NextUnifying(mj_engine* e, Rows& rows, MakePattern make_pattern) {
  for (std::optional<mj_term> pattern;;) {
    const auto [atom, sure] = rows.Next(e);
    if (sure || mj->unifiable(e, pattern ? *pattern : pattern.emplace(make_pattern()), atom)) {
      return atom;
    }
  }
}

// Those of some rows that unify with a pattern.
class UnifyingRows final : public Rows {
 public:
  UnifyingRows(mj_engine* e, std::unique_ptr<Rows> rows, mj_term pattern) : rows_(std::move(rows)) {
    size_t size = 0;
    if (const char* text = mj->encode(e, pattern, &size)) {
      pattern_.assign(text, size);
      return;
    }
    // A pattern with a handle has no lasting form, so its few answers are found at once.
    for (mj_term atom; (atom = NextUnifying(e, *rows_, [=] { return pattern; })) != MJ_NO_ANSWER;) {
      found_.push_back(Encode(e, atom));
    }
    rows_.reset();
  }

  Row Next(mj_engine* e) override {
    if (rows_ != nullptr) return {NextUnifying(e, *rows_, [&] { return Decode(e, pattern_); })};
    return given_ < found_.size() ? Row{Decode(e, found_[given_++])} : Row{};
  }

 private:
  std::unique_ptr<Rows> rows_;
  std::string pattern_;
  std::vector<std::string> found_;
  size_t given_ = 0;
};

// Takes the rows over.
inline mj_stream StreamOf(Rows* rows) {
  return {.state = rows,
          .next =
              [](mj_engine* e, void* state, const mj_term*) {
                return Guard(e, MJ_ERROR, [&] { return static_cast<Rows*>(state)->Next(e).atom; });
              },
          .close = [](void* state) { delete static_cast<Rows*>(state); }};
}

// A space in a database.
class Backend {
 public:
  virtual ~Backend() = default;
  // Runs before each operation.
  virtual void Prepare(mj_engine*) {}
  // At least the first `limit` of the atoms that unify.
  virtual std::unique_ptr<Rows> Match(mj_engine* e, mj_term pattern, size_t limit) = 0;
  // All or none, unless its error says otherwise.
  virtual void Add(mj_engine* e, const mj_term* atoms, size_t count) = 0;
  virtual bool Remove(mj_engine* e, mj_term atom) = 0;
  virtual void Clear(mj_engine* e) = 0;

  template <class T = Backend>
  static T& Of(void* data) {
    return static_cast<T&>(*static_cast<Backend*>(data));
  }
  template <class T = Backend>
  static T& Ready(mj_engine* e, void* data) {
    Of(data).Prepare(e);
    return Of<T>(data);
  }
};

// Takes the backend over.
inline mj_provider ProviderOf(Backend* backend) {
  mj_provider provider{.data = backend};
  provider.release = [](void* data) { delete &Backend::Of(data); };
  provider.match = [](mj_engine* e, void* data, mj_term, mj_term pattern, size_t limit,
                      mj_stream* candidates) {
    return Guard(e, false, [&] {
      std::unique_ptr<Rows> rows = Backend::Ready(e, data).Match(e, pattern, limit);
      return *candidates = StreamOf(new UnifyingRows(e, std::move(rows), pattern)), true;
    });
  };
  provider.is_exact = [](mj_engine*, void*, mj_term, mj_term) { return true; };
  provider.add = [](mj_engine* e, void* data, mj_term, mj_term atom) {
    return Guard(e, false, [&] { return Backend::Ready(e, data).Add(e, &atom, 1), true; });
  };
  provider.add_many = [](mj_engine* e, void* data, mj_term, const mj_term* atoms, size_t count) {
    return Guard(e, false, [&] { return Backend::Ready(e, data).Add(e, atoms, count), true; });
  };
  provider.remove = [](mj_engine* e, void* data, mj_term, mj_term atom, bool* found) {
    return Guard(e, false, [&] { return *found = Backend::Ready(e, data).Remove(e, atom), true; });
  };
  provider.clear = [](mj_engine* e, void* data, mj_term) {
    return Guard(e, false, [&] { return Backend::Ready(e, data).Clear(e), true; });
  };
  return provider;
}

// A function whose `data` is a State, and which may throw.
template <class State, mj_term (*kBody)(mj_engine*, State&, const mj_term*)>
mj_term Guarded(mj_engine* e, void* data, const mj_term* args) {
  return Guard(e, MJ_ERROR, [&] { return kBody(e, *static_cast<State*>(data), args); });
}

}  // namespace plugin
