// Terms to Python objects and back.
//
// There are three ways to convert: the plain one here, PeTTa's for `py-call`, and the package's
// atoms. They share the walk, which keeps its own stack, and differ at the leaves.
#pragma once

#include <optional>

#include "pyext/bridge/host.h"

namespace mj::python {

// Is it a symbol that its name does not give back, such as a lambda's?
bool IsPrivate(mj_engine* engine, mj_term symbol);
// Its value, if a float holds that. get_integer() would raise for a large one.
std::optional<int64_t> SmallInteger(mj_engine* engine, mj_term integer);

class Converter {
 public:
  Converter(Host& host, mj_engine* engine) : host_(host), engine_(engine) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  virtual ~Converter() = default;

  Ref ToPython(mj_term term) {
    const mj_kind kind = api->kind(term);
    return kind == MJ_EXPRESSION || kind == MJ_OTHER ? Walk(term) : Leaf(term, kind);
  }
  mj_term ToTerm(PyObject* object) {
    Ref parts;
    const mj_term term = Take(object, parts);
    return parts ? Walk(object, std::move(parts)) : Checked(term);
  }
  // Has a NumPy scalar arrive as the plain number, which is what a space stores.
  void GivePlainNumbers() { gives_plain_numbers_ = true; }

 protected:
  // Numbers, strings, booleans and Python's own objects; null for any other term.
  Ref Value(mj_term term, mj_kind kind);
  // For an exact bool, int, float or str, and else MJ_NO_ANSWER.
  mj_term Scalar(PyObject* object);
  mj_term Integer(PyObject* number);
  // For an object that has no other term: its handle, or for a NumPy scalar the plain value. A
  // number of NumPy's is a stand-in, so it keeps its own arithmetic and comes back as itself.
  mj_term Object(PyObject* object);
  mj_term Word(std::string_view name) {
    return api->transient_symbol(engine_, name.data(), name.size());
  }
  Ref Text(mj_term term);

  virtual Ref Leaf(mj_term term, mj_kind kind) = 0;
  virtual Ref Compound(Ref tuple) = 0;
  // Is a list with an unknown tail a leaf? If not it is (cons HEAD TAIL), as it prints.
  virtual bool KeepsOpenLists() { return true; }
  // Python may change a list, so two places cannot share one.
  virtual bool MakesLists() { return false; }
  // Gives a term, or sets `parts` to a tuple of an expression's elements.
  virtual mj_term Take(PyObject* object, Ref& parts) = 0;

  Host& host_;
  mj_engine* const engine_;

 private:
  Ref Walk(mj_term whole);
  mj_term Walk(PyObject* whole, Ref parts);

  bool gives_plain_numbers_ = false;
};

// An expression is a tuple, a symbol arrives as a str, and any other object is carried whole.
class PlainConverter : public Converter {
 public:
  using Converter::Converter;

 protected:
  Ref Leaf(mj_term term, mj_kind kind) override;
  Ref Compound(Ref tuple) override { return tuple; }
  mj_term Take(PyObject* object, Ref& parts) override;
};

}  // namespace mj::python
