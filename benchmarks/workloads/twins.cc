// The workloads in plain C++, on native data. `twins NAME` prints the value that NAME.metta tests.
// The graph_ twins use the best plan for their query.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory_resource>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace {

using Int = int64_t;
using Lists = std::vector<std::vector<int>>;

Int Next(Int seed) { return seed * 48271 % 2147483647; }

struct Node {
  int kind;
  Int number;
  const Node *left, *right;
};
std::array<std::byte, 32 << 20> buffer;
std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size());
const Node* Make(int kind, Int number, const Node* left = nullptr, const Node* right = nullptr) {
  return new (arena.allocate(sizeof(Node), alignof(Node))) Node{kind, number, left, right};
}

namespace game {
using Board = std::array<char, 16>;
constexpr int kLines[24][3] = {{0, 1, 2},   {1, 2, 3},    {4, 5, 6},    {5, 6, 7},   {8, 9, 10},
                               {9, 10, 11}, {12, 13, 14}, {13, 14, 15}, {0, 4, 8},   {4, 8, 12},
                               {1, 5, 9},   {5, 9, 13},   {2, 6, 10},   {6, 10, 14}, {3, 7, 11},
                               {7, 11, 15}, {0, 5, 10},   {5, 10, 15},  {1, 6, 11},  {4, 9, 14},
                               {3, 6, 9},   {6, 9, 12},   {2, 5, 8},    {7, 10, 13}};
int Value(const Board& board, char who, int depth) {
  const char rival = who == 'X' ? 'O' : 'X';
  for (const auto& line : kLines)
    if (board[line[0]] == rival && board[line[1]] == rival && board[line[2]] == rival)
      return -1 - depth;
  int best = -100;
  for (int at = 0; at < 16 && depth > 0; ++at) {
    if (board[at] != 0) continue;
    Board next = board;
    next[at] = who;
    best = std::max(best, -Value(next, rival, depth - 1));
  }
  return best == -100 ? 0 : best;
}
Int Run() {
  Board board{};
  board[5] = 'X', board[10] = 'O';
  return Value(board, 'X', 5);
}
}  // namespace game

namespace typed {
const Node* Grow(int depth, Int seed) {
  if (depth == 0) return Make(0, seed % 7);
  return seed % 3 == 0 ? Make(2, 0, Grow(depth - 1, seed + 1), Grow(depth - 1, seed + 5))
                       : Make(1, 0, Grow(depth - 1, seed + 2), Grow(depth - 1, seed + 3));
}
Int Value(const Node* t) {
  if (t->kind == 0) return t->number;
  return (t->kind == 1 ? Value(t->left) + Value(t->right) : Value(t->left) * Value(t->right)) %
         1009;
}
Int Run() {
  Int sum = 0;
  for (Int round = 1500; round > 0; --round)
    for (Int n = 12; n > 0; --n) sum += 1 + Value(Grow(3, round + n));
  return sum;
}
}  // namespace typed

namespace backward {
struct Fact {
  int to;
  double strength;
  const Node* proof;
};
std::vector<std::vector<Fact>> facts[2];  // Inherits, then Similar.
void Prove(int depth, int relation, int from, const std::function<void(Fact)>& answer) {
  for (const Fact& fact : facts[relation][from]) answer(fact);
  constexpr int kRules[3][3] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 1}};
  for (const auto& rule : kRules) {
    if (depth == 0 || rule[2] != relation) continue;
    Prove(depth - 1, rule[0], from, [&](Fact left) {
      Prove(depth - 1, rule[1], left.to, [&](Fact right) {
        answer({right.to, left.strength * right.strength, Make(1, 0, left.proof, right.proof)});
      });
    });
  }
}
Int Run() {
  for (auto& table : facts) table.resize(5000);
  for (Int n = 20000, seed = 1; n > 0; --n, seed = Next(Next(seed)))
    facts[n % 4 == 0][seed % 5000].push_back(
        {int(Next(seed) % 5000), (50 + seed % 50) / 100.0, Make(0, n)});
  Int sum = 0;
  for (int n = 4000; n > 0; --n) Prove(2, 0, n, [&](Fact fact) { sum += fact.strength > 0.4; });
  return sum;
}
}  // namespace backward

Int Forward() {
  Lists parts(900);
  std::unordered_set<int> known;
  std::vector<int> fresh;
  for (Int n = 1900, seed = 1; n > 0; --n, seed = Next(Next(seed))) {
    const int a = seed % 900, b = Next(seed) % 900;
    parts[a].push_back(b);
    if (known.insert(a * 900 + b).second) fresh.push_back(a * 900 + b);
  }
  while (!fresh.empty()) {
    std::vector<int> next;
    for (int pair : fresh)
      for (int c : parts[pair % 900])
        if (known.insert(pair / 900 * 900 + c).second) next.push_back(pair / 900 * 900 + c);
    fresh = std::move(next);
  }
  return known.size();
}

Int Questions() {
  std::vector<int> pathway(60001);
  Lists members(2000), linked(3000);
  for (Int n = 60000, seed = 1; n > 0; --n, seed = Next(Next(Next(seed)))) {
    pathway[n] = seed % 2000 % (1 + Next(seed) % 2000);
    members[pathway[n]].push_back(n);
    linked[Next(seed) % 3000].push_back(n);
  }
  Int sum = 0;
  for (int disease = 40; disease > 0; --disease)
    for (int gene : linked[disease]) {
      ++sum;  // Each gene has one protein, one partner and one pathway.
      for (int other : members[pathway[gene]]) sum += other % 23 == 7;
    }
  return sum;
}

Int Hubs() {
  constexpr int kSpokes = 20000, kNorth = 0, kSouth = kSpokes + 1;
  std::vector<std::unordered_set<int>> out(kSpokes + 2), in(kSpokes + 2);
  const auto add = [&](int a, int b) { out[a].insert(b), in[b].insert(a); };
  for (int n = kSpokes; n > 0; --n) add(n, kNorth), add(kNorth, n), add(n, kSouth), add(kSouth, n);
  add(kNorth, kSouth);
  Int count = 0;
  for (int x = 0; x <= kSouth; ++x)
    for (int y : out[x]) {
      const bool swap = in[x].size() < out[y].size();
      for (int z : swap ? in[x] : out[y]) count += (swap ? out[y] : in[x]).contains(z);
    }
  return count;
}

Int PointsTo() {
  // Nodes below 1500 are variables, and 1500 + N is what object N holds.
  Lists flows(4000), loads(1500), stores(1500), found(4000);
  std::unordered_set<int> known, edges;
  std::vector<std::pair<int, int>> work;
  const auto add = [&](int node, int object) {
    if (known.insert(node * 4000 + object).second)
      found[node].push_back(object), work.push_back({node, object});
  };
  const auto link = [&](int from, int to) {
    if (!edges.insert(from * 4000 + to).second) return;
    flows[from].push_back(to);
    for (size_t i = 0; i < found[from].size(); ++i) add(to, found[from][i]);
  };
  for (Int n = 2400, seed = 1; n > 0; --n, seed = Next(Next(seed))) {
    const int a = seed % 1500, b = Next(seed) % 1500, kind = n % 20;
    if (kind < 3)
      add(a, n);
    else if (kind < 18)
      link(b, a);
    else if (kind < 19)
      loads[b].push_back(a);
    else
      stores[a].push_back(b);
  }
  while (!work.empty()) {
    const auto [node, object] = work.back();
    work.pop_back();
    for (size_t i = 0; i < flows[node].size(); ++i) add(flows[node][i], object);
    if (node >= 1500) continue;
    for (int to : loads[node]) link(1500 + object, to);
    for (int from : stores[node]) link(from, 1500 + object);
  }
  Int sum = 0;
  for (int v = 0; v < 1500; ++v) sum += found[v].size();
  return sum;
}

namespace lambda {
enum { kVar, kLam, kApp };
const Node* Shift(Int by, Int from, const Node* t) {
  if (t->kind == kVar) return Make(kVar, t->number < from ? t->number : t->number + by);
  if (t->kind == kLam) return Make(kLam, 0, Shift(by, from + 1, t->left));
  return Make(kApp, 0, Shift(by, from, t->left), Shift(by, from, t->right));
}
const Node* Put(Int at, const Node* value, const Node* t) {
  if (t->kind == kVar)
    return t->number == at ? Shift(at, 0, value) : Make(kVar, t->number - (t->number > at));
  if (t->kind == kLam) return Make(kLam, 0, Put(at + 1, value, t->left));
  return Make(kApp, 0, Put(at, value, t->left), Put(at, value, t->right));
}
const Node* Normal(const Node* t) {
  if (t->kind == kVar) return Make(kVar, t->number);
  if (t->kind == kLam) return Make(kLam, 0, Normal(t->left));
  const Node* f = Normal(t->left);
  return f->kind == kLam ? Normal(Put(0, Normal(t->right), f->left))
                         : Make(kApp, 0, f, Normal(t->right));
}
const Node* Church(int n) {
  const Node* body = Make(kVar, 0);
  while (n-- > 0) body = Make(kApp, 0, Make(kVar, 1), body);
  return Make(kLam, 0, Make(kLam, 0, body));
}
Int Size(const Node* t) {
  return t->kind == kVar ? 1 : Size(t->left) + (t->kind == kLam ? 1 : Size(t->right));
}
Int Run() {
  Int sum = 0;
  for (int n = 0; n < 300; ++n, arena.release())
    sum += Size(Normal(Make(kApp, 0, Church(7), Church(3))));
  return sum;
}
}  // namespace lambda

Int Routes() {
  Int sum = 0;
  for (int round = 6; round > 0; --round) {
    std::set<std::pair<int, int>> visited;
    std::vector<std::array<int, 3>> queue{{0, round, 1}};
    while (!queue.empty()) {
      const auto [cost, x, y] = queue.front();
      queue.erase(queue.begin());
      if (!visited.insert({x, y}).second) continue;
      sum += cost;
      for (auto [u, v] : {std::pair{x + 1, y}, {x, y + 1}, {x - 1, y}, {x, y - 1}})
        if (u >= 0 && u < 110 && v >= 0 && v < 110 && (u * u * 31 + v * 17 + u * v) % 7 != 0 &&
            !visited.contains({u, v}))
          queue.insert(queue.begin(), {cost + 1 + (u * 13 + v * 7) % 9, u, v});
      std::stable_sort(queue.begin(), queue.end());
    }
  }
  return sum;
}

Int Beliefs() {
  using Belief = std::tuple<Int, double, double, std::vector<int>>;
  Int sum = 0;
  for (Int round = 40; round > 0; --round) {
    std::vector<Belief> all;
    for (Int n = 250, seed = round; n > 0; seed = Next(seed + n), --n) {
      std::vector<int> stamp;
      for (Int i = 0, s = seed; i < 5; ++i, s = Next(s))
        if (std::ranges::count(stamp, s % 60) == 0) stamp.push_back(s % 60);
      all.push_back({seed % 5, seed % 100 / 100.0, 0.9, stamp});
    }
    std::set<Belief> revised;
    for (const auto& [topic, f, c, left] : all)
      for (const auto& [other, g, d, right] : all) {
        if (topic != other || std::ranges::find_first_of(left, right) != left.end()) continue;
        const double v = c / (1 - c), w = d / (1 - d);
        std::vector<int> stamp = left;
        stamp.insert(stamp.end(), right.begin(), right.end());
        std::ranges::sort(stamp);
        revised.insert({topic, (v * f + w * g) / (v + w), (v + w) / (1 + (v + w)), stamp});
      }
    for (const Belief& belief : revised) sum += std::get<1>(belief) > 0.5;
  }
  return sum;
}

Int Words() {
  const std::string syllables[] = {"ka", "lo", "mi", "ne", "pu", "ra",
                                   "si", "tu", "ve", "zo", "an", "el"};
  std::unordered_map<std::string, Int> counts;
  Int sum = 0;
  for (Int n = 400000, seed = 1; n > 0; --n, seed = Next(seed)) {
    const std::string word =
        syllables[seed % 12] + syllables[seed % 1009 % 12] + syllables[seed % 4001 % 12];
    const std::string text = "(Entry " + word + " " + std::to_string(seed % 3) + ")";
    ++counts[text];
    const size_t gap = text.rfind(' ');
    sum += std::atoi(&text[gap]);
    for (char c : text.substr(7, gap - 7))
      sum += std::string_view("aeiou").find(c) != std::string_view::npos;
  }
  return sum + counts.size();
}

namespace evolve {
const Node* Formula(int depth, Int seed) {
  if (depth == 0 || seed % 11 == 0) return Make(seed % 2 == 0 ? 4 : 5, seed % 9);
  return Make(seed % 4, 0, Formula(depth - 1, Next(seed)), Formula(depth - 1, Next(seed + 77)));
}
Int Value(const Node* t, Int x) {
  if (t->kind >= 4) return t->kind == 4 ? x : t->number;
  const Int a = Value(t->left, x), b = Value(t->right, x);
  return t->kind == 0 ? a + b : t->kind == 1 ? a - b : t->kind == 2 ? a * b : std::max(a, b);
}
Int Run() {
  Int sum = 0;
  for (Int n = 20000, seed = 1; n > 0; --n, seed = Next(seed + 5)) {
    const Node* tree = Formula(4, seed);
    for (Int x = -2; x <= 3; ++x)
      sum += std::min<Int>(1000, std::abs(Value(tree, x) - (x * x + 3)));
  }
  return sum;
}
}  // namespace evolve

namespace combinators {
// A type is a variable, a constant or an arrow. Cells are taken back on backtracking.
struct Type {
  enum { kVariable, kConstant, kArrow } kind;
  Type *from, *to;  // A bound variable's value is `from`.
};
std::array<Type, 4096> cells;
size_t top = 0;
std::vector<Type*> trail;
Type* New(Type type) { return &(cells[top++] = type); }
Type* Variable() { return New({Type::kVariable, nullptr, nullptr}); }
Type* To(Type* from, Type* to) { return New({Type::kArrow, from, to}); }
Type* Follow(Type* t) {
  while (t->kind == Type::kVariable && t->from != nullptr) t = t->from;
  return t;
}
bool Occurs(Type* variable, Type* t) {
  t = Follow(t);
  return t == variable ||
         (t->kind == Type::kArrow && (Occurs(variable, t->from) || Occurs(variable, t->to)));
}
bool Unify(Type* a, Type* b) {
  a = Follow(a), b = Follow(b);
  if (a == b) return true;
  if (b->kind == Type::kVariable) std::swap(a, b);
  if (a->kind != Type::kVariable)
    return a->kind == Type::kArrow && b->kind == Type::kArrow && Unify(a->from, b->from) &&
           Unify(a->to, b->to);
  if (Occurs(a, b)) return false;
  a->from = b;
  trail.push_back(a);
  return true;
}
void Inhabit(int room, Type* goal, const std::function<void(int)>& answer) {
  const size_t height = trail.size(), mark = top;
  const auto undo = [&] {
    for (top = mark; trail.size() > height; trail.pop_back()) trail.back()->from = nullptr;
  };
  Type* a = Variable();
  if (Unify(To(a, To(Variable(), a)), goal)) answer(1);
  undo();
  a = Variable();
  Type *b = Variable(), *c = Variable();
  if (Unify(To(To(a, To(b, c)), To(To(a, b), To(a, c))), goal)) answer(1);
  undo();
  if (room <= 1) return;
  a = Variable();
  Inhabit(room - 1, To(a, goal),
          [&](int used) { Inhabit(room - used, a, [&](int more) { answer(used + more); }); });
  undo();
}
Int Run() {
  const auto constant = [] { return New({Type::kConstant, nullptr, nullptr}); };
  Type *p = constant(), *q = constant(), *r = constant();
  Int sum = 0;
  Inhabit(11, To(To(p, q), To(To(q, r), To(p, r))), [&](int size) { sum += size; });
  return sum;
}
}  // namespace combinators

Int Records() {
  std::array<Int, 12> state{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  for (int tick = 0; tick < 20000; ++tick)
    for (int k = 0; k < 240; ++k) {
      const Int a = state[k % 12], b = state[(k * 5 + 1) % 12],
                level = k % 2 ? a + b : std::max(a, b);
      state[(k * 7 + 3) % 12] = level > 300 + k ? (level + k) % 499 : level + k % 17 + 1;
    }
  Int sum = 0;
  for (Int field : state) sum += field;
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Int (*)()> programs{{"chain_backward", backward::Run},
                                                  {"chain_forward", Forward},
                                                  {"evolve_formulas", evolve::Run},
                                                  {"game_minimax", game::Run},
                                                  {"graph_hubs", Hubs},
                                                  {"graph_questions", Questions},
                                                  {"lists_beliefs", Beliefs},
                                                  {"search_routes", Routes},
                                                  {"tabled_points_to", PointsTo},
                                                  {"terms_lambda", lambda::Run},
                                                  {"text_words", Words},
                                                  {"typed_trees", typed::Run},
                                                  {"wide_records", Records},
                                                  {"prove_combinators", combinators::Run}};
  const auto program = programs.find(argc == 2 ? argv[1] : "");
  if (program == programs.end()) return 2;
  std::printf("%lld\n", static_cast<long long>(program->second()));
}
