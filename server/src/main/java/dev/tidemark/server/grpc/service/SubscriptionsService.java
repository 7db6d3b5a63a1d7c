package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.admin.WebhookDefinitions;
import dev.tidemark.node.read.SubscriptionStarter;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.subscriptions.delivery.SubscriberHandle;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.ConsumeResponse;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.PutWebhookRequest;
import dev.tidemark.v1.ReplaceSubscriptionRequest;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import io.grpc.stub.StreamObserver;

/** Catch-up and named subscriptions. */
final class SubscriptionsService extends SubscriptionsGrpc.SubscriptionsImplBase {
  private final SubscriptionStarter subscriptions;
  private final CatalogAdmin catalogAdmin;
  private final WebhookDefinitions webhooks;
  private final UnaryCalls unary;

  SubscriptionsService(
      SubscriptionStarter subscriptions,
      CatalogAdmin catalogAdmin,
      WebhookDefinitions webhooks,
      UnaryCalls unary) {
    this.subscriptions = subscriptions;
    this.catalogAdmin = catalogAdmin;
    this.webhooks = webhooks;
    this.unary = unary;
  }

  @Override
  public void subscribe(SubscribeRequest request, StreamObserver<Delivery> caller) {
    var call =
        new SubscriptionCall<Delivery, SubscriberHandle>(
            subscriptions,
            subscriptions.presenter(
                request.getStream(), request.getResolveLinks(), AccessCheck.grants()),
            caller) {
          @Override
          Delivery message(Delivery delivery) {
            return delivery;
          }
        };
    call.start(() -> subscriptions.subscribe(request, AccessCheck.grants(), call));
  }

  @Override
  public void putWebhook(PutWebhookRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> webhooks.put(request, deadline));
  }

  @Override
  public void putSubscription(
      PutSubscriptionRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(
        caller,
        deadline ->
            catalogAdmin
                .putSubscription(request, deadline)
                .thenApply(catalog -> PropagatorResponse.getDefaultInstance()));
  }

  @Override
  public void replaceSubscription(
      ReplaceSubscriptionRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(
        caller,
        deadline ->
            catalogAdmin
                .replaceSubscription(request, deadline)
                .thenApply(catalog -> PropagatorResponse.getDefaultInstance()));
  }

  @Override
  public StreamObserver<ConsumeRequest> consume(StreamObserver<ConsumeResponse> caller) {
    return new ConsumeCall(subscriptions, caller);
  }
}
