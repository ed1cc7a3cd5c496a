-- Ends leases, atomically. Returns how many the user still holds.
local ranked, random, unranked, expiries, leases, held, passed = unpack(KEYS)
local ask = cjson.decode(ARGV[1])

local function end_lease(position)
  redis.call('HDEL', expiries, position)
  redis.call('HDEL', leases, position)
end

local function end_own_lease(position)
  local lease = redis.call('HGET', leases, position)
  if lease and cjson.decode(lease).user == ask.user then
    end_lease(position)
  end
end

local function unlist(position)
  for _, list in ipairs({ ranked, random, unranked, held }) do
    redis.call('ZREM', list, position)
  end
end

for _, position in ipairs(ask.closed) do
  end_lease(position)
  unlist(position)
end

for _, position in ipairs(ask.handed_on) do
  end_own_lease(position)
  unlist(position)
end

for _, position in ipairs(ask.passed) do
  end_own_lease(position)
  redis.call('ZREM', held, position)
  redis.call('SADD', passed, position)
  redis.call('EXPIRE', passed, 24 * 3600)
end

if ask.all then
  for _, position in ipairs(redis.call('ZRANGE', held, 0, -1)) do
    end_own_lease(position)
  end
  redis.call('DEL', held)
end

-- After an undo the item goes back to the front of the user's batch, unless someone else has it by now.
local now = tonumber(redis.call('TIME')[1])
for position, lease in pairs(ask.returned) do
  if tonumber(redis.call('HGET', expiries, position) or 0) <= now then
    redis.call('HSET', leases, position, lease)
    redis.call('HSET', expiries, position, now + ask.seconds)
    redis.call('ZADD', held, 0, position)
  end
end

return redis.call('ZCARD', held)
