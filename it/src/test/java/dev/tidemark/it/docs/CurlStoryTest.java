package dev.tidemark.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.it.fixture.UserProcess;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's story on three nodes, in which curl is every client, the consumers too. */
class CurlStoryTest {
  private static final String STORY =
      """
      data=$1 peers=n1=127.0.0.1:2141,n2=127.0.0.1:2142,n3=127.0.0.1:2143
      for n in 1 2 3; do
        bin/tidemark serve --node n$n --listen 127.0.0.1:213$n --http 127.0.0.1:215$n --peers $peers \\
          --data $data/n$n & echo $! > $data/n$n.pid
      done
      running() { [ ! -e $data/over ] && kill -0 $$; }
      on() { node=$1 path=$2; shift 2; curl -sSN --fail-with-body "http://127.0.0.1:215$node/v1/$path" "$@"; }
      json() { on "$@" -H 'Content-Type: application/json'; }
      field() { sed -n "s/.*\\"$1\\":\\"\\\\([^\\"]*\\\\).*/\\\\1/p"; }
      consume() {
        while running; do for n in 1 2 3; do
          on $n subscriptions/$1/consume -X POST | while read -r line; do
            case $line in 'data: {"position":'*)
              position=${line#*:*:}; position=${position%%,*}
              $2 $position
              on $n "consumers/$(echo "$line" | field consumer)/ack?position=$position" -X POST
            esac
          done
        done; sleep 0.1; done >&2
      }
      bill() { touch $data/billing-$1; while [ $1 = 2 ] && [ ! -e $data/killed ] && running; do sleep 0.1; done; }
      order() {
        json $1 "streams/order-$2?expect=none&policy=checkout&timeout=60s" -H "Idempotency-Key: order-$2" \\
          -d '{"type": "OrderPlaced", "data": {"customer": "ada", "total": '$3'}}'
      }

      until on 1 subscriptions/search -X PUT >&2; do running || exit; sleep 0.5; done
      consume search true &
      json 1 subscriptions/billing -X PUT -d '{"retry_for": "5m", "handler_timeout": "2m"}'
      on 1 projections/totals -T examples/shop/totals.js -H 'Content-Type: text/javascript'
      json 1 policies/checkout -X PUT -d '{"all": ["totals", "search", "billing"]}'
      until order 1 1 30 | grep '2 of 3 passed'; do running || exit; sleep 0.1; done
      consume billing bill &
      on 1 'policies/checkout/await?position=1&timeout=60s'
      on 1 projections/totals/rows/ada

      leader=$(json 1 Cluster/FindLeader -d '' | field leader | tr -d n); other=$((leader % 3 + 1))
      { order $leader 2 12 >&2 || until order $other 2 12 > $data/answer; do running || exit; sleep 0.1; done; } & append=$!
      until [ -e $data/billing-2 ]; do running || exit; sleep 0.1; done
      kill -9 $(cat $data/n$leader.pid); rm $data/n$leader.pid; touch $data/killed; wait $append
      cat $data/answer
      on $other streams/order-2
      on $other projections/totals/rows/ada
      touch $data/over; kill $(cat $data/*.pid); wait
      """;

  @Test
  void anAppendIsHeldForConsumersAndOutlivesItsLeader(@TempDir Path directory) throws Exception {
    String script = STORY.replace("127.0.0.1:21", "127.0.0.1:" + FreePorts.hundred());
    try (var shell = new UserProcess(directory, "sh", "-c", script, "sh", directory.toString())) {
      assertThat(shell.exitCode()).as(shell.err()).isZero();
      assertThat(shell.out().replace('"', '\''))
          .as(shell.err())
          .containsSubsequence(
              "{'outcome':'unsatisfied','position':1,",
              "2 of 3 passed (totals, search); billing is offline",
              "{'outcome':'satisfied','position':1,",
              "{'key':'ada','state':{'orders':1,'spent':30}",
              "{'outcome':'satisfied','position':2,'revision':0,'replayed':true",
              "'data':{'customer':'ada','total':12}",
              "'last_revision':0",
              "{'key':'ada','state':{'orders':2,'spent':42}");
      assertThat(shell.jvms()).isEmpty();
    }
  }
}
