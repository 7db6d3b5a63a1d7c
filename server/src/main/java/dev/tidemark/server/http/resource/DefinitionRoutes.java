package dev.tidemark.server.http.resource;

import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.v1.ConsumerOptions;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.QueryItem;
import dev.tidemark.v1.RetryFor;
import dev.tidemark.v1.SubscriptionsGrpc;
import java.util.List;
import java.util.Optional;

/** Puts projections, named subscriptions and policies. */
final class DefinitionRoutes {
  private static final List<OnError> ON_ERROR = List.of(OnError.STOP, OnError.PARK);

  private final ApiCalls calls;

  DefinitionRoutes(ApiCalls calls) {
    this.calls = calls;
  }

  Reply putProjection(Request request) {
    String name = request.variable(0);
    Fields query = request.query;
    var put =
        Projection.newBuilder()
            .setName(name)
            .setSource(request.body("text/javascript", "application/javascript"));
    query.choice("on_error", ON_ERROR).ifPresent(put::setOnError);
    query
        .choice("dialect", List.of(Dialect.FIRST, Dialect.TIDEMARK, Dialect.KURRENTDB))
        .ifPresent(put::setDialect);
    query.optionalFlag("no_personal_data").ifPresent(put::setNoPersonalData);
    return Reply.of(
        calls,
        ProjectionsGrpc.getPutProjectionMethod(),
        put.build(),
        answer -> json(name, answer.getWarning()));
  }

  Reply putSubscription(Request request) {
    String name = request.variable(0);
    Fields body = request.json();
    var options = ConsumerOptions.newBuilder();
    body.text("retry_for").map(DefinitionRoutes::retryFor).ifPresent(options::setRetryFor);
    body.duration("handler_timeout").ifPresent(options::setHandlerTimeout);
    body.count("parallel", 1, Integer.MAX_VALUE).ifPresent(options::setParallel);
    var filter =
        Filter.newBuilder()
            .addAllStreams(body.texts("streams"))
            .addAllStreamPrefixes(body.texts("stream_prefixes"))
            .addAllTypes(body.texts("types"))
            .setErasures(body.flag("erasures"));
    List<String> tags = body.texts("tags");
    if (!tags.isEmpty()) {
      filter.addQuery(QueryItem.newBuilder().addAllTags(tags));
    }
    var put =
        PutSubscriptionRequest.newBuilder().setName(name).setFilter(filter).setOptions(options);
    body.choice("on_error", ON_ERROR).ifPresent(put::setOnError);
    body.raw("filter_from")
        .map(
            from ->
                from.equals("\"next\"")
                    ? 0
                    // The API takes 0 for the next position, and the first is 1.
                    : Math.max(1, Fields.number("filter_from", from, "a position or \"next\"")))
        .ifPresent(put::setFilterFrom);
    return Reply.of(
        calls,
        SubscriptionsGrpc.getPutSubscriptionMethod(),
        put.build(),
        answer -> json(name, answer.getWarning()));
  }

  Reply putPolicy(Request request) {
    String name = request.variable(0);
    Fields body = request.json();
    var policy =
        Policy.newBuilder()
            .setName(name)
            .addAllAll(body.texts("all"))
            .addAllAnyOf(body.texts("any_of"))
            .addAllStreamPrefixes(body.texts("stream_prefixes"));
    body.count("any", 0, Integer.MAX_VALUE).ifPresent(policy::setAny);
    if (body.raw("replicas").equals(Optional.of("\"all\""))) {
      policy.setAllReplicas(true);
    } else {
      body.count("replicas", 1, Integer.MAX_VALUE).ifPresent(policy::setReplicas);
    }
    body.duration("timeout").ifPresent(policy::setTimeout);
    body.choice("when_down", List.of(Policy.WhenDown.COMMIT, Policy.WhenDown.REJECT))
        .ifPresent(policy::setWhenDown);
    body.choice("scope", List.of(Policy.Scope.LOG, Policy.Scope.STREAM))
        .ifPresent(policy::setScope);
    return Reply.of(
        calls, PoliciesGrpc.getPutPolicyMethod(), policy.build(), answer -> json(name, ""));
  }

  private static RetryFor retryFor(String text) {
    return text.equals("forever")
        ? RetryFor.newBuilder().setForever(true).build()
        : RetryFor.newBuilder().setDuration(Fields.duration("retry_for", text)).build();
  }

  private static JsonObject json(String name, String warning) {
    return new JsonObject().put("name", name).putOrNull("warning", warning);
  }
}
