// The kernels' algorithms in plain C++. `twins NAME` prints the value that NAME.metta tests.
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace {
using Int = std::int64_t;

// Keeps a size out of the optimiser's sight.
Int Opaque(Int n) {
  volatile Int v = n;
  return v;
}
Int Next(Int seed) { return seed * 48271 % 2147483647; }
Int Mod(Int a, Int m) { return (a % m + m) % m; }

char* Arena(std::size_t bytes) {
  void* at = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(at, bytes, MADV_HUGEPAGE);
  return static_cast<char*>(at);
}
char* top = Arena(std::size_t{1} << 30);
template <class T, class... Args>
T* New(Args... args) {
  T* at = new (top) T{args...};
  top += sizeof(T);
  return at;
}

struct List {
  Int head;
  List* tail;
};
List* CountDown(Int n) { return n == 0 ? nullptr : New<List>(n, CountDown(n - 1)); }

Int Fib(Int n) { return n < 2 ? n : Fib(n - 1) + Fib(n - 2); }

void Collatz() {
  Int best = 1, best_steps = 0;
  for (Int start = Opaque(200000); start > 0; --start) {
    Int steps = 0;
    for (Int n = start; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    if (steps > best_steps) best = start, best_steps = steps;
  }
  std::printf("(%ld %ld)\n", best, best_steps);
}

Int Mandelbrot(Int side) {
  Int total = 0;
  for (Int i = 0; i < side * side; ++i) {
    const Int x = i % side, y = i / side;
    const double cr = 3.0 * x / side - 2.0, ci = 3.0 * y / side - 1.5;
    double zr = 0, zi = 0;
    for (Int k = 0; k != 100 && zr * zr + zi * zi <= 4.0; ++k, ++total) {
      const double real = zr * zr - zi * zi + cr;
      zi = 2.0 * (zr * zi) + ci;
      zr = real;
    }
  }
  return total;
}

List* Join(List* xs, List* ys) {
  List* out;
  List** hole = &out;
  for (; xs; xs = xs->tail) hole = &(*hole = New<List>(xs->head, nullptr))->tail;
  *hole = ys;
  return out;
}
List* Nrev(List* xs) { return xs ? Join(Nrev(xs->tail), New<List>(xs->head, nullptr)) : nullptr; }
Int Flip(Int times) {
  List* xs = CountDown(400);
  char* const base = top;
  for (Int i = 0; i < times; ++i) {
    top = base + (i % 2) * (2 << 20);  // Two regions in turn: a collector that costs nothing.
    xs = Nrev(xs);
  }
  return xs->head;
}

enum Tag { kX, kNum, kAdd, kMul, kSin, kCos };
struct Expr {
  Tag tag;
  Expr* a;
  Expr* b;
};
Expr* E(Tag tag, Expr* a = nullptr, Expr* b = nullptr) { return New<Expr>(tag, a, b); }
Expr constant{kNum, nullptr, nullptr};
Expr* D(Expr* e) {
  switch (e->tag) {
    case kAdd:
      return E(kAdd, D(e->a), D(e->b));
    case kMul:
      return E(kAdd, E(kMul, D(e->a), e->b), E(kMul, e->a, D(e->b)));
    case kSin:
      return E(kMul, E(kCos, e->a), D(e->a));
    case kCos:
      return E(kMul, &constant, E(kMul, E(kSin, e->a), D(e->a)));
    default:
      return &constant;
  }
}
Int Nodes(Expr* e) { return 1 + (e->a ? Nodes(e->a) : 0) + (e->b ? Nodes(e->b) : 0); }
Int Derivative(Int rounds) {
  Int total = 0;
  for (char* const base = top; rounds > 0; --rounds, top = base) {
    Expr* e = E(kMul, E(kSin, E(kMul, E(kX), E(kX))), E(kAdd, E(kX), E(kNum)));
    for (int i = 0; i < 6; ++i) e = D(e);
    total += Nodes(e);
  }
  return total;
}

struct Tree {
  Tree* left;
  Int key;
  Tree* right;
};
Tree* Put(Tree* t, Int k) {
  if (!t) return New<Tree>(nullptr, k, nullptr);
  return k < t->key ? New<Tree>(Put(t->left, k), t->key, t->right)
                    : New<Tree>(t->left, t->key, k > t->key ? Put(t->right, k) : t->right);
}
Int Height(Tree* t) { return t ? 1 + std::max(Height(t->left), Height(t->right)) : 0; }
Int SearchTree(Int n) {
  Tree* t = nullptr;
  for (Int seed = 1; n > 0; --n, seed = Next(seed)) t = Put(t, seed);
  return Height(t);
}

Int Closures(Int rounds) {
  Int total = 0;
  List* const xs = CountDown(1000);
  for (Int k = rounds; k > 0; --k) {
    std::vector<Int> kept;
    for (List* x = xs; x; x = x->tail)
      if (x->head % 3 != 0) kept.push_back(x->head);
    for (Int& x : kept) x = ((x * k + 7) % 1009 * k + 7) % 1009;
    for (Int x : kept) total += x;
  }
  return total;
}

bool Safe(Int q, const List* board) {
  for (Int distance = 1; board; board = board->tail, ++distance)
    if (q == board->head || std::abs(q - board->head) == distance) return false;
  return true;
}
Int Place(Int n, Int left, List* board) {
  if (left == 0) return 1;
  Int found = 0;
  for (Int q = 1; q <= n; ++q) {
    List next{q, board};
    if (Safe(q, board)) found += Place(n, left - 1, &next);
  }
  return found;
}

Int Derangements(List* unused, List* chosen, Int size) {
  if (!unused) {
    for (; chosen; chosen = chosen->tail, --size)
      if (chosen->head == size) return 0;
    return 1;
  }
  Int found = 0;
  for (List** link = &unused; *link; link = &(*link)->tail) {
    List* const picked = *link;
    List next{picked->head, chosen};
    *link = picked->tail;
    found += Derangements(unused, &next, size);
    *link = picked;
  }
  return found;
}

Int Lookup(Int rows, Int probes) {
  std::unordered_map<Int, std::vector<Int>> by[3];
  for (Int n = rows; n > 0; --n) {
    by[0][n].push_back(n);
    by[1][n * 7919 % 100003].push_back(n);
    by[2][n % 50021].push_back(n);
  }
  Int found = 0;
  for (Int n = probes; n > 0; --n)
    for (auto& index : by)
      if (auto hit = index.find(n); hit != index.end()) found += hit->second.size();
  return found;
}

Int Triangles(Int edges) {
  std::vector<std::vector<int>> out(3000), in(3000);
  for (Int seed = 1; edges > 0; --edges, seed = Next(Next(seed))) {
    out[seed % 3000].push_back(Next(seed) % 3000);
    in[Next(seed) % 3000].push_back(seed % 3000);
  }
  Int found = 0;
  std::vector<int> closes(3000);
  for (int x = 0; x < 3000; ++x) {
    for (int z : in[x]) ++closes[z];
    for (int y : out[x])
      for (int z : out[y]) found += closes[z];
    for (int z : in[x]) closes[z] = 0;
  }
  return found;
}

void Flood() {
  std::unordered_set<Int> seen{Opaque(1)};
  std::vector<Int> queue{1};
  for (Int level = 0;; ++level) {
    std::vector<Int> fresh;
    for (Int n : queue)
      for (Int m : {n * 3 + 1, n * 5 + 2, n + 17})
        if (seen.insert(m % 500009).second) fresh.push_back(m % 500009);
    if (fresh.empty()) return (void)std::printf("(%ld %zu)\n", level, seen.size());
    queue = fresh;
  }
}

Int Grown(int depth, Int seed) {
  if (depth == 0) return seed % 100;
  const Int a = Grown(depth - 1, Next(seed)), b = Grown(depth - 1, Next(seed + 1));
  const Int results[] = {a + b, a - b, std::max(a, b), Mod(a * b, 1009)};
  return results[seed % 4];
}
Int Score(Int n) {
  Int total = 0;
  for (; n > 0; --n) total += Grown(4, Next(n));
  return total;
}

Int Trials(Int k) {
  Int x = 1;
  for (; k > 0; --k)
    for (int n = 0; n < 2000; ++n) x = (x * 3 + k) % 1000003;
  return x;
}

void Print(Int n) { std::printf("%ld\n", n); }
}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> twins = {
      {"arith_collatz", Collatz},
      {"arith_fib", [] { Print(Fib(Opaque(36))); }},
      {"arith_mandelbrot", [] { Print(Mandelbrot(Opaque(300))); }},
      {"dynamic_eval", [] { Print(Score(Opaque(20000))); }},
      {"dynamic_redefine", [] { Print(Trials(Opaque(5000))); }},
      {"search_backwards", [] { Print(Derangements(CountDown(10), nullptr, Opaque(10))); }},
      {"search_queens", [] { Print(Place(Opaque(11), 11, nullptr)); }},
      {"space_churn", Flood},
      {"space_join", [] { Print(Triangles(Opaque(200000))); }},
      {"space_lookup", [] { Print(Lookup(Opaque(1000000), 500000)); }},
      {"terms_closures", [] { Print(Closures(Opaque(1000))); }},
      {"terms_derivative", [] { Print(Derivative(Opaque(200))); }},
      {"terms_nrev", [] { Print(Flip(Opaque(1001))); }},
      {"terms_tree", [] { Print(SearchTree(Opaque(300000))); }},
  };
  const auto twin = argc == 2 ? twins.find(argv[1]) : twins.end();
  if (twin == twins.end()) return std::fputs("usage: twins NAME\n", stderr), 2;
  twin->second();
}
