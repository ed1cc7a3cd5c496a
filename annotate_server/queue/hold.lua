-- Returns the given items that no annotator has a lease on. With a duration, they replace the tool's leases.
local expiries, leases, held = unpack(KEYS)
local tool, seconds = tonumber(ARGV[1]), tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function is_held(position)
  local lease = redis.call('HGET', leases, position)
  return lease and cjson.decode(lease).user == tool
end

local free = {}
for index = 3, #ARGV do
  if tonumber(redis.call('HGET', expiries, ARGV[index]) or 0) <= now or is_held(ARGV[index]) then
    table.insert(free, ARGV[index])
  end
end

if seconds then
  for _, position in ipairs(redis.call('ZRANGE', held, 0, -1)) do
    if is_held(position) then
      redis.call('HDEL', expiries, position)
      redis.call('HDEL', leases, position)
    end
  end
  redis.call('DEL', held)
  for _, position in ipairs(free) do
    -- The pick is none, because a label that is made here meanwhile was not served by the tool.
    redis.call('HSET', leases, position, cjson.encode({ user = tool, pick = 'none', pool_size = cjson.null }))
    redis.call('HSET', expiries, position, now + seconds)
    redis.call('ZADD', held, 0, position)
  end
end
return free
