// The key layout, and the Lua that keeps it. A script runs whole, so no reader sees half a write.
//
// ARGV[1] is the prefix of a space's keys, metta:{NAME}:, and after it come
//   layout     the version of this layout
//   serial     the last atom's number
//   atoms      a hash from number to the atom's lasting form
//   in:INDEX   a sorted set of numbers; see IndexesOf() in redis.cc
//   indexes    the set of INDEX names in use
//   events     a stream of (writer, change, atom), of which about the last 10,000 are kept
//   readers    the set of queries that have more pages to read
//   gone:READER  what has been removed since that query began, as "NUMBER TEXT" by number. It is
//              also the query's lease, and expires a day after its last page.
#pragma once

#include <string_view>

namespace plugin::redis {

constexpr std::string_view kLayout = "1";

// ARGV: prefix, layout. Returns the layout that the space has, and its last event.
constexpr std::string_view kOpen = R"(
local p = ARGV[1]
redis.call('SETNX', p..'layout', ARGV[2])
local layout = redis.call('GET', p..'layout')
if layout ~= ARGV[2] then return {layout, ''} end
local last = redis.call('XREVRANGE', p..'events', '+', '-', 'COUNT', 1)[1]
return {layout, last and last[1] or '0-0'})";

// ARGV: prefix, writer, and for each atom its text, the number of its indexes, and those.
constexpr std::string_view kAdd = R"(
local p, at = ARGV[1], 3
while at <= #ARGV do
  local id, count = redis.call('INCR', p..'serial'), tonumber(ARGV[at + 1])
  redis.call('HSET', p..'atoms', id, ARGV[at])
  for i = at + 2, at + 1 + count do
    redis.call('ZADD', p..'in:'..ARGV[i], id, id)
    redis.call('SADD', p..'indexes', ARGV[i])
  end
  redis.call('XADD', p..'events', 'MAXLEN', '~', 10000, '*', 'writer', ARGV[2], 'add', ARGV[at])
  at = at + 2 + count
end
return 1)";

// ARGV: prefix, writer, the atom's text, and its indexes. Returns whether it was there.
constexpr std::string_view kRemove = R"(
local p = ARGV[1]
local id = redis.call('ZRANGE', p..'in:='..ARGV[3], -1, -1)[1]
if not id then return 0 end
for _, reader in ipairs(redis.call('SMEMBERS', p..'readers')) do
  if redis.call('EXISTS', p..'gone:'..reader) == 0 then redis.call('SREM', p..'readers', reader)
  else redis.call('ZADD', p..'gone:'..reader, id, id..' '..ARGV[3]) end
end
redis.call('HDEL', p..'atoms', id)
for i = 4, #ARGV do
  redis.call('ZREM', p..'in:'..ARGV[i], id)
  if redis.call('EXISTS', p..'in:'..ARGV[i]) == 0 then redis.call('SREM', p..'indexes', ARGV[i]) end
end
redis.call('XADD', p..'events', 'MAXLEN', '~', 10000, '*', 'writer', ARGV[2], 'remove', ARGV[3])
return 1)";

// ARGV: prefix, writer.
constexpr std::string_view kClear = R"(
local p = ARGV[1]
local all = redis.call('HGETALL', p..'atoms')
for i = 2, #all, 2 do
  redis.call('XADD', p..'events', 'MAXLEN', '~', 10000, '*', 'writer', ARGV[2], 'remove', all[i])
end
for _, reader in ipairs(redis.call('SMEMBERS', p..'readers')) do
  for i = 1, #all * redis.call('EXISTS', p..'gone:'..reader), 2 do
    redis.call('ZADD', p..'gone:'..reader, all[i], all[i]..' '..all[i + 1])
  end
end
for _, index in ipairs(redis.call('SMEMBERS', p..'indexes')) do redis.call('DEL', p..'in:'..index) end
return redis.call('DEL', p..'atoms', p..'indexes'))";

// One page of a query, which walks the smallest index.
// ARGV: prefix, reader, the number after which to start, the last number that the query may see or
// '' on its first page, how far to walk, how many sure atoms end the query or -1, and indexes.
// Returns the number that it has reached or '' at the end, the last number, and the atoms, oldest
// first. One that is ground and in every index has `+` in front, and any other `?`.
constexpr std::string_view kMatch = R"(
local p, after, last, count = ARGV[1], '('..ARGV[3], ARGV[4], tonumber(ARGV[5])
local gone = p..'gone:'..ARGV[2]
if last == '' then
  last = redis.call('GET', p..'serial') or '0'
elseif redis.call('EXISTS', gone) == 0 then
  return redis.error_reply('it has forgotten a query that was under way')
end
local smallest, least
for i = 7, #ARGV do
  local size = redis.call('ZCARD', p..'in:'..ARGV[i])
  if not least or size < least then smallest, least = i, size end
end
local walked = redis.call('ZRANGEBYSCORE', p..'in:'..ARGV[smallest], after, last, 'LIMIT', 0, count)
local reached, found = walked[count] or last, {}
for _, id in ipairs(walked) do
  local fits = true
  for i = 7, #ARGV do
    fits = fits and (i == smallest or redis.call('ZSCORE', p..'in:'..ARGV[i], id))
  end
  if fits then found[#found + 1] = {tonumber(id), '+'..redis.call('HGET', p..'atoms', id)} end
end
local ends = reached == last or #found == tonumber(ARGV[6])
for _, id in ipairs(redis.call('ZRANGEBYSCORE', p..'in:open', after, reached)) do
  found[#found + 1] = {tonumber(id), '?'..redis.call('HGET', p..'atoms', id)}
end
for _, entry in ipairs(redis.call('ZRANGEBYSCORE', gone, after, reached)) do
  local gap = string.find(entry, ' ', 1, true)
  found[#found + 1] = {tonumber(string.sub(entry, 1, gap - 1)), '?'..string.sub(entry, gap + 1)}
end
table.sort(found, function(a, b) return a[1] < b[1] end)
if not ends then
  redis.call('SADD', p..'readers', ARGV[2])
  redis.call('ZADD', gone, 0, 'lease')
  redis.call('EXPIRE', gone, 86400)
elseif ARGV[4] ~= '' then
  redis.call('SREM', p..'readers', ARGV[2])
  redis.call('DEL', gone)
end
local page = {ends and '' or reached, last}
for i, one in ipairs(found) do page[i + 2] = one[2] end
return page)";

// ARGV: prefix, reader. For a query that is left before its end.
constexpr std::string_view kAbandon = R"(
redis.call('SREM', ARGV[1]..'readers', ARGV[2])
return redis.call('DEL', ARGV[1]..'gone:'..ARGV[2]))";

}  // namespace plugin::redis
