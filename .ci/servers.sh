# Source this to start a throwaway PostgreSQL and Redis on loopback, for tests. They stop when the shell ends.
free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
as_postgres() { (cd / && if ((EUID == 0)); then runuser -u postgres -- "$@"; else "$@"; fi); }

postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
postgres_data=$(as_postgres mktemp -d)
postgres_port=$(free_port)
as_postgres "$postgres_bin/initdb" --auth=trust --username=tallyloop --encoding=UTF8 --locale=C.UTF-8 "$postgres_data" >/dev/null
as_postgres "$postgres_bin/pg_ctl" start --silent --pgdata "$postgres_data" --log "$postgres_data/log" \
    --options "-h 127.0.0.1 -p $postgres_port -k $postgres_data"

redis_port=$(free_port)
redis-server --bind 127.0.0.1 --port "$redis_port" --save '' >/dev/null &
redis_process=$!

trap 'kill "$redis_process"; as_postgres "$postgres_bin/pg_ctl" stop --silent --pgdata "$postgres_data"; rm -rf "$postgres_data"' EXIT
export TALLYLOOP_TEST_DATABASE_URL="postgres://tallyloop:unused@127.0.0.1:$postgres_port/tallyloop"
export TALLYLOOP_TEST_REDIS_URL="redis://127.0.0.1:$redis_port"
