package dev.tidemark.it.kurrent;

import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.kurrent.KurrentClients.get;
import static dev.tidemark.it.kurrent.KurrentClients.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.OnOneAndThreeNodes;
import dev.tidemark.v1.Dialect;
import io.grpc.Status;
import io.kurrent.dbclient.DeleteProjectionOptions;
import io.kurrent.dbclient.GetProjectionResultOptions;
import io.kurrent.dbclient.GetProjectionStateOptions;
import io.kurrent.dbclient.KurrentDBProjectionManagementClient;
import io.kurrent.dbclient.ReadStreamOptions;
import io.kurrent.dbclient.StreamNotFoundException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KurrentProjectionsTest extends KurrentContract {
  private final String stream = unique("counted");
  private final String name = unique("count");

  private String source(int step) {
    return """
        fromStream('%s').foreachStream()
          .when({$init: () => ({n: 0}), Bad() { throw new Error('no good'); }, $any(s) { s.n += %d; }})
          .transformBy(s => ({twice: 2 * s.n}));
        """
        .formatted(stream, step);
  }

  private Object count() {
    var options = GetProjectionStateOptions.get().partition(stream);
    return get(kurrent.projections.getState(name, Map.class, options)).get("n");
  }

  private void awaitCount(int count) {
    await().until(() -> count() instanceof Number n && n.intValue() == count);
  }

  private String state() {
    return get(kurrent.projections.getStatus(name)).getStatus();
  }

  @OnOneAndThreeNodes
  void managesAndQueriesAProjection(int nodes) {
    connect(nodes);
    KurrentDBProjectionManagementClient projections = kurrent.projections;
    kurrent.append(stream, "A", "B");
    KurrentClients.done(projections.create(name, source(1)));
    status(Status.Code.ALREADY_EXISTS, projections.create(name, source(1)));
    awaitCount(2);
    Map<?, ?> result =
        get(
            projections.getResult(
                name, Map.class, GetProjectionResultOptions.get().partition(stream)));
    assertThat(((Number) result.get("twice")).intValue()).isEqualTo(4);
    assertThat(get(projections.getState(name, Map.class)).size()).isZero();
    assertThat(get(projections.list())).anyMatch(one -> one.getName().equals(name));
    assertThat(get(projections.getStatistics(name)).getMode()).isEqualTo("Continuous");
    assertThat(get(projections.getStatistics(name)).getEventsProcessedAfterRestart()).isPositive();

    KurrentClients.done(projections.disable(name));
    KurrentClients.done(projections.abort(name));
    kurrent.append(stream, "C");
    assertThat(state()).isEqualTo("Stopped");
    assertThat(count()).isNotNull();
    KurrentClients.done(projections.enable(name));
    KurrentClients.done(projections.enable(name));
    awaitCount(3);
    KurrentClients.done(projections.update(name, source(10)));
    awaitCount(30);
    KurrentClients.done(projections.reset(name));
    KurrentClients.done(projections.restartSubsystem());
    awaitCount(30);

    kurrent.append(stream, "Bad");
    await().until(() -> state().equals("Faulted"));
    assertThat(get(projections.getStatus(name)).getStateReason()).contains("no good");
    awaitCount(30);
    KurrentClients.done(projections.delete(name));
    status(Status.Code.NOT_FOUND, projections.getStatus(name));
    status(Status.Code.NOT_FOUND, projections.getState(name, Map.class));
  }

  @Test
  void deletesOnlyTheStreamsThatHoldNothingButItsEvents() {
    connect(1);
    String own = unique("own");
    String shared = unique("shared");
    String others = unique("others");
    String emitting =
        "fromStream('%s').when({$any(s, e) { for (const to of %s) emit(to, 'Out', {}); }})";
    kurrent.append(shared, "Mine");
    kurrent.append(stream, "A");
    KurrentClients.done(
        kurrent.projections.create(
            name, emitting.formatted(stream, "['" + own + "', '" + shared + "']")));
    KurrentClients.done(
        kurrent.projections.create(name + "b", emitting.formatted(own, "['" + others + "']")));
    await()
        .ignoreExceptions()
        .until(() -> kurrent.read(others).size() == 1 && kurrent.read(shared).size() == 2);

    KurrentClients.done(
        kurrent.projections.delete(name, DeleteProjectionOptions.get().deleteEmittedStreams()));

    assertThat(KurrentClients.failure(kurrent.streams.readStream(own, ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    assertThat(KurrentClients.types(kurrent.read(shared))).containsExactly("Mine", "Out");
    assertThat(kurrent.read(others)).hasSize(1);
    status(Status.Code.NOT_FOUND, kurrent.projections.getStatus(name));
  }

  @Test
  void takesAnEmptySourceAndALaterUpdate() {
    connect(1);
    kurrent.append(stream, "A");
    KurrentClients.done(kurrent.projections.create(name, ""));
    assertThat(state()).isEqualTo("Running");
    assertThat(rig.client().admin().getProjection(name).getDialect()).isEqualTo(Dialect.KURRENTDB);
    KurrentClients.done(kurrent.projections.update(name, source(1)));
    awaitCount(1);
  }

  @Test
  void saysWhatItDoesNotSupport() {
    connect(1);
    KurrentDBProjectionManagementClient projections = kurrent.projections;
    KurrentClients.done(projections.enable("$by_category"));
    assertThat(get(projections.getStatus("$by_category")).getStatus()).isEqualTo("Running");
    status(Status.Code.UNIMPLEMENTED, projections.disable("$by_category"));
    status(Status.Code.UNIMPLEMENTED, projections.enable("$stream_by_category"));
    status(
        Status.Code.NOT_FOUND,
        projections.delete(name, DeleteProjectionOptions.get().deleteEmittedStreams()));
    status(Status.Code.FAILED_PRECONDITION, projections.create(name, "fromAll(.when("));
    status(Status.Code.NOT_FOUND, projections.delete(Fixtures.subscription(rig.client(), stream)));
  }
}
