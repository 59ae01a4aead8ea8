// The key layout, and the Lua that keeps it. A script runs whole, so no reader sees half a write.
//
// ARGV[1] is the prefix of a space's keys, metta:{NAME}:, and after it come
//   layout     the version of this layout
//   serial     the last atom's number
//   atoms      a hash from number to the atom's lasting form
//   in:INDEX   a sorted set of numbers; see IndexesOf() in redis.cc
//   indexes    the set of INDEX names in use
//   events     a stream of (writer, change, atom), of which about the last 10,000 are kept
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
for _, atom in ipairs(redis.call('HVALS', p..'atoms')) do
  redis.call('XADD', p..'events', 'MAXLEN', '~', 10000, '*', 'writer', ARGV[2], 'remove', atom)
end
for _, index in ipairs(redis.call('SMEMBERS', p..'indexes')) do redis.call('DEL', p..'in:'..index) end
return redis.call('DEL', p..'atoms', p..'indexes'))";

// ARGV: prefix, a limit or -1, and indexes. Returns, oldest first, that many of the atoms that are
// in every index, and all that have variables. It walks the smallest index.
constexpr std::string_view kMatch = R"(
local p, limit, ids = ARGV[1], tonumber(ARGV[2]), {}
local smallest, least
for i = 3, #ARGV do
  local size = redis.call('ZCARD', p..'in:'..ARGV[i])
  if not least or size < least then smallest, least = i, size end
end
for first = 0, least - 1, 256 do
  for _, id in ipairs(redis.call('ZRANGE', p..'in:'..ARGV[smallest], first, first + 255)) do
    local fits = #ids ~= limit
    for i = 3, #ARGV do
      fits = fits and (i == smallest or redis.call('ZSCORE', p..'in:'..ARGV[i], id))
    end
    if fits then ids[#ids + 1] = tonumber(id) end
  end
  if #ids == limit then break end
end
local open = redis.call('ZRANGE', p..'in:open', 0, -1)
for _, id in ipairs(open) do ids[#ids + 1] = tonumber(id) end
if #open > 0 then table.sort(ids) end
for i, id in ipairs(ids) do ids[i] = redis.call('HGET', p..'atoms', id) end
return ids)";

}  // namespace plugin::redis
