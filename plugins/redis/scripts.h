// The key layout, and the Lua that keeps it. A script runs whole, so no reader sees half of it, and
// each does a bounded amount of work, since the server serves nobody else meanwhile.
//
// A space's keys start with metta:{NAME}:, and after that come
//   layout     the version of this layout
//   serial     the last atom's number
//   atoms      a hash from number to the atom's lasting form
//   in:INDEX   a sorted set of numbers; see IndexesOf() in space.cc
//   indexes    the set of INDEX names in use
//   cleared    atoms up to this number are no longer in the space, though their keys may remain
//   events     a stream of (writer, change, atom), of which about the last 10,000 are kept
//   readers    the set of queries that have more pages to read
//   gone:READER  what has been removed since that query began, as "NUMBER TEXT" by number. It is
//              also the query's lease, and expires a day after its last page. The score of `lease`
//              is minus the last number that the query may see.
//   damaged    present once the keys have been found to disagree, as they do after an eviction
#pragma once

#include <string>
#include <string_view>

namespace plugin::redis {

constexpr std::string_view kLayout = "1";

// Each script's ARGV starts with the keys' prefix, the writer, and the highest serial that the
// writer has seen. Its own arguments follow, and it takes them with argument().
//
// It replies with the serial, the last event before and after its own if it has made any, and then
// its result. Or it replies with the error DAMAGED, or REWOUND if the serial has gone back.
inline std::string Script(std::string_view body) {
  return R"(
local p, writer, taken = ARGV[1], ARGV[2], 3
local serial = tonumber(redis.call('GET', p..'serial') or 0)
local cleared = tonumber(redis.call('GET', p..'cleared') or 0)
local event_before, event_after = '', ''

local function argument()
  taken = taken + 1
  return ARGV[taken]
end

local function reply(result) return {serial, event_before, event_after, result} end

-- A full server refuses a script only if its first write needs memory.
local function allow_when_full() redis.call('DEL', p..'nothing') end

local function damaged()
  allow_when_full()
  redis.call('SET', p..'damaged', 1)
  return redis.error_reply('DAMAGED keys')
end

local function last_event() return redis.call('XREVRANGE', p..'events', '+', '-', 'COUNT', 1)[1] end

local function announce(change, text)
  if event_after == '' then event_before = (last_event() or {''})[1] end
  event_after = redis.call('XADD', p..'events', 'MAXLEN', '~', 10000, '*',
                           'writer', writer, change, text)
end

-- Nil if the index and the list of indexes disagree.
local function index_size(index)
  local size = redis.call('ZCARD', p..'in:'..index)
  if (size > 0) == (redis.call('SISMEMBER', p..'indexes', index) == 1) then return size end
end

local function is_whole()
  local count = redis.call('HLEN', p..'atoms')
  local ground, open = index_size('ground'), index_size('open')
  if not ground or not open or count ~= ground + open or serial < cleared then return false end
  if count > 0 then return serial >= count end
  local last = last_event()
  return not last or last[2][3] ~= 'add'
end

local function unindex(index, id)
  local key = p..'in:'..index
  if redis.call('ZREM', key, id) == 1 and redis.call('EXISTS', key) == 0 then
    redis.call('SREM', p..'indexes', index)
  end
end

-- Takes an atom out, but for its indexes, and keeps it for the queries that began before.
local readers
local function discard(id, text)
  if not readers then
    readers = {}
    for _, reader in ipairs(redis.call('SMEMBERS', p..'readers')) do
      readers[reader] = tonumber(redis.call('ZSCORE', p..'gone:'..reader, 'lease'))
      if not readers[reader] then redis.call('SREM', p..'readers', reader) end
    end
  end
  for reader, lease in pairs(readers) do
    if lease == 0 or tonumber(id) <= -lease then
      redis.call('ZADD', p..'gone:'..reader, id, id..' '..text)
    end
  end
  redis.call('HDEL', p..'atoms', id)
  announce('remove', text)
end

-- The rest of the arguments: for each atom its text, the number of its indexes, and those.
local function given_atoms()
  local atoms = {}
  while taken < #ARGV do
    local atom = {text = argument()}
    for i = 1, tonumber(argument()) do atom[i] = argument() end
    atoms[#atoms + 1] = atom
  end
  return atoms
end

if serial < tonumber(ARGV[3]) then return redis.error_reply('REWOUND serial') end
)" + std::string(body);
}

// Arguments: the layout. Returns the layout that the space has, and its last event. It makes a
// first one if need be, so that a listener can always tell whether it has missed any.
inline const std::string kOpen = Script(R"(
local layout = argument()
allow_when_full()
redis.call('SETNX', p..'layout', layout)
local found = redis.call('GET', p..'layout')
if found ~= layout then return reply({found, ''}) end
local last = last_event()
local id = last and last[1] or redis.call('XADD', p..'events', '*', 'writer', writer)
return reply({layout, id}))");

// Arguments: atoms.
inline const std::string kAdd = Script(R"(
local atoms, sizes = given_atoms(), {}
if not is_whole() then return damaged() end
for _, atom in ipairs(atoms) do
  for _, index in ipairs(atom) do
    sizes[index] = sizes[index] or index_size(index)
    if not sizes[index] then return damaged() end
  end
end
if redis.call('HEXISTS', p..'atoms', serial + 1) == 1 then return damaged() end
for _, atom in ipairs(atoms) do
  serial = redis.call('INCR', p..'serial')
  redis.call('HSET', p..'atoms', serial, atom.text)
  for _, index in ipairs(atom) do redis.call('ZADD', p..'in:'..index, serial, serial) end
  announce('add', atom.text)
end
for index, size in pairs(sizes) do
  if size == 0 then redis.call('SADD', p..'indexes', index) end
end
return reply(1))");

// Arguments: a number, and atoms. Removes the newest copy of each, if it came after that number.
// Returns how many it found.
inline const std::string kRemove = Script(R"(
local after, found = math.max(tonumber(argument()), cleared), 0
if not is_whole() then return damaged() end
allow_when_full()
for _, atom in ipairs(given_atoms()) do
  if not index_size('='..atom.text) then return damaged() end
  local id = redis.call('ZRANGE', p..'in:='..atom.text, -1, -1)[1]
  if id and tonumber(id) > after then
    if redis.call('HGET', p..'atoms', id) ~= atom.text then return damaged() end
    discard(id, atom.text)
    for _, index in ipairs(atom) do unindex(index, id) end
    found = found + 1
  end
end
return reply(found))");

// Empties the space at once. Returns zero if it is damaged, and its keys must simply be deleted.
inline const std::string kClear = Script(R"(
if not is_whole() or redis.call('EXISTS', p..'damaged') == 1 then return reply(0) end
allow_when_full()
redis.call('SET', p..'cleared', serial)
return reply(1))");

// The next three are steps of a scan. Each takes a cursor, which is 0 at first, and returns the
// next one, or '' at the end.

// Discards the atoms that have been cleared.
inline const std::string kSweepAtoms = Script(R"(
local scan = redis.call('HSCAN', p..'atoms', argument(), 'COUNT', 1000)
allow_when_full()
for i = 1, #scan[2], 2 do
  local id = scan[2][i]
  if tonumber(id) <= cleared and redis.call('HEXISTS', p..'atoms', id) == 1 then
    discard(id, scan[2][i + 1])
    unindex('ground', id)
    unindex('open', id)
  end
end
return reply(scan[1] == '0' and '' or scan[1]))");

// Takes them out of the other indexes. It is also given the serial before that sweep, since the
// atoms of a later clear may not have been discarded yet.
inline const std::string kSweepIndexes = Script(R"(
local cursor, swept, budget = argument(), argument(), 10000
local scan = redis.call('SSCAN', p..'indexes', cursor, 'COUNT', 1000)
for _, index in ipairs(scan[2]) do
  local key = p..'in:'..index
  local stale = redis.call('ZCOUNT', key, 0, swept)
  if stale == redis.call('ZCARD', key) then
    redis.call('UNLINK', key)
    redis.call('SREM', p..'indexes', index)
  elseif stale > 0 then
    budget = budget - redis.call('ZREMRANGEBYRANK', key, 0, math.min(stale, budget) - 1)
    if budget == 0 then return reply(cursor) end
  end
end
return reply(scan[1] == '0' and '' or scan[1]))");

// Deletes all that a damaged space has. The list of its indexes cannot be trusted.
inline const std::string kErase = Script(R"(
local indexes = string.gsub(p, '[%[%]*?\\]', '\\%0')..'in:*'
local scan = redis.call('SCAN', argument(), 'MATCH', indexes, 'COUNT', 1000)
for _, key in ipairs(scan[2]) do redis.call('UNLINK', key) end
if scan[1] ~= '0' then return reply(scan[1]) end
for _, key in ipairs({'atoms', 'indexes', 'cleared', 'events', 'readers', 'damaged'}) do
  redis.call('UNLINK', p..key)
end
return reply(''))");

// One page of a query, which walks the smallest index.
// Arguments: the reader, the number after which to start, the last number that the query may see or
// '' on its first page, how far to walk, how many sure atoms end the query or -1, and indexes.
// Returns the number that it has reached or '' at the end, the last number, and the atoms, oldest
// first. One that is ground and in every index has `+` in front, and any other `?`.
inline const std::string kMatch = Script(R"(
local reader, after, last = argument(), argument(), argument()
local count, enough = tonumber(argument()), tonumber(argument())
local gone, is_first = p..'gone:'..reader, last == ''
if not is_whole() then return damaged() end
if is_first then
  after, last = cleared, tostring(serial)
elseif redis.call('EXISTS', gone) == 0 or redis.call('SISMEMBER', p..'readers', reader) == 0 then
  return redis.error_reply('it has forgotten a query that was under way')
end
local indexes, smallest, least = {unpack(ARGV, taken + 1)}
for _, index in ipairs(indexes) do
  local size = index_size(index)
  if not size then return damaged() end
  if not least or size < least then smallest, least = index, size end
end

-- The page ends where the first of its three sources has given `count` entries.
local reached, found = tonumber(last), {}
local function number_of(entry) return tonumber(string.match(entry, '^%d+')) end
local function walk(key)
  local entries = redis.call('ZRANGEBYSCORE', key, '('..after, reached, 'LIMIT', 0, count)
  if entries[count] then reached = number_of(entries[count]) end
  return entries
end
local removed, open, walked = walk(gone), walk(p..'in:open'), walk(p..'in:'..smallest)

-- False if the atom is missing. One that a clear has discarded is among the removed.
local function take(id, mark)
  local text = tonumber(id) <= reached and redis.call('HGET', p..'atoms', id)
  if text then found[#found + 1] = {tonumber(id), mark..text} end
  return text or tonumber(id) > reached or tonumber(id) <= cleared
end
for _, id in ipairs(walked) do
  local fits = true
  for _, index in ipairs(indexes) do
    fits = fits and (index == smallest or redis.call('ZSCORE', p..'in:'..index, id))
  end
  if fits and not take(id, '+') then return damaged() end
end
local ends = reached == tonumber(last) or #found == enough
for _, id in ipairs(open) do
  if not take(id, '?') then return damaged() end
end
for _, entry in ipairs(removed) do
  if number_of(entry) <= reached then
    found[#found + 1] = {number_of(entry), '?'..string.match(entry, ' (.*)')}
  end
end
table.sort(found, function(a, b) return a[1] < b[1] end)

if not ends then
  allow_when_full()
  redis.call('SADD', p..'readers', reader)
  redis.call('ZADD', gone, '-'..last, 'lease')
  redis.call('EXPIRE', gone, 86400)
elseif not is_first then
  redis.call('SREM', p..'readers', reader)
  redis.call('UNLINK', gone)
end
local page = {ends and '' or tostring(reached), last}
for i, one in ipairs(found) do page[i + 2] = one[2] end
return reply(page))");

// Arguments: the reader. For a query that is left before its end.
inline const std::string kAbandon = Script(R"(
local reader = argument()
redis.call('SREM', p..'readers', reader)
return reply(redis.call('UNLINK', p..'gone:'..reader)))");

}  // namespace plugin::redis
