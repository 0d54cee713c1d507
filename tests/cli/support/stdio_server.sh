# An MCP server on standard input and output, whose tools misbehave as their names say.
# It notes each start in `started`, and each call in `calls`, in the current directory.
echo $$ >>started
echo "A line of a log, which is no message."
selected=none
names="lookup select selected needy unlock crash crash_once hang hang_once nan slow"

reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
say() { reply "{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]}"; }
field() { value=${line#*\"$1\":\"} && value=${value%%\"*}; }
is_first() { mkdir "$1" 2>/dev/null; }
crash() {
  echo "Segmentation fault in $tool" >&2
  # A helper that it started keeps its output open.
  sleep 600 &
  exit 1
}

list_tools() {
  tools='{"name":"save","inputSchema":{}},{"name":"save_and_crash","inputSchema":{}}'
  for name in $names; do
    tools="$tools,{\"name\":\"$name\",\"inputSchema\":{},\"annotations\":{\"readOnlyHint\":true}}"
  done
  reply "{\"tools\":[$tools]}"
}

call_tool() {
  field name && tool=$value
  field with && argument=$value
  echo "$tool" >>calls
  case $tool in
  select) selected=$argument && say ok ;;
  selected) say "$selected" ;;
  needy) if [ "$selected" = none ]; then crash; else say 42; fi ;;
  unlock) names="$names unlocked" && say ok ;;
  crash | save_and_crash) crash ;;
  crash_once) if is_first crashed; then crash; else say "$selected"; fi ;;
  hang) sleep 600 ;;
  hang_once) if is_first hung; then sleep 600; else say 42; fi ;;
  nan) reply '{"content":[],"structuredContent":{"mean":NaN}}' ;;
  slow) sleep 0.1 && say 42 ;;
  *) say 42 ;;
  esac
}

while read -r line; do
  id=${line#*\"id\":} && id=${id%%,*}
  case $line in
  *'"initialize"'*) reply '{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"sh","version":"1"}}' ;;
  *'"tools/list"'*) list_tools ;;
  *'"tools/call"'*) call_tool ;;
  esac
done
