// KURRENT_URL names the cluster, and PREFIX begins every name. The group PREFIXgate exists on the
// stream PREFIXorder-1, whose policy waits for it. The policy of PREFIXhasty-1 waits for it briefly.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import kurrent from "@kurrent/kurrentdb-client";

const { KurrentDBClient, jsonEvent, binaryEvent, START, END, BACKWARDS, NO_STREAM, PARK, RETRY } = kurrent;
const client = KurrentDBClient.connectionString(process.env.KURRENT_URL);
const prefix = process.env.PREFIX;
after(() => client.dispose());

const event = (type, data = {}) => jsonEvent({ type, data });
const append = (stream, ...types) => client.appendToStream(stream, types.map((type) => event(type)));
const types = (events) => events.map((one) => one.event.type);
const reader = (subscription) => {
  const events = subscription[Symbol.asyncIterator]();
  return async () => (await events.next()).value;
};

async function all(events) {
  const list = [];
  for await (const one of events) list.push(one);
  return list;
}

/** Repeats the check until it stops throwing. */
async function eventually(check) {
  for (const end = Date.now() + 60_000; ; await delay(20)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > end) throw failure;
    }
  }
}

test("appends and reads", async () => {
  const stream = `${prefix}plain-1`;
  const first = jsonEvent({ type: "A", data: { n: 1 }, metadata: { by: "ann" } });
  const batch = [first, binaryEvent({ type: "B", data: Uint8Array.of(0, 255) })];
  const written = await client.appendToStream(stream, batch, { streamState: NO_STREAM });
  assert.equal(written.nextExpectedRevision, 1n);
  assert.deepEqual(await client.appendToStream(stream, batch, { streamState: NO_STREAM }), written);
  await assert.rejects(client.appendToStream(stream, event("C"), { streamState: 0n }), {
    type: "wrong-expected-version",
    actualState: 1n,
  });

  const [a, b] = await all(client.readStream(stream));
  assert.deepEqual([a.event.id, a.event.data, a.event.metadata], [first.id, { n: 1 }, { by: "ann" }]);
  assert.deepEqual([...b.event.data], [0, 255]);
  assert.ok(Math.abs(a.event.created - Date.now()) < 600_000);
  assert.deepEqual(types(await all(client.readStream(stream, { direction: BACKWARDS, fromRevision: END }))), ["B", "A"]);
  assert.deepEqual(types(await all(client.readAll({ fromPosition: written.position, maxCount: 1 }))), ["B"]);
  for (const start of [stream, `$idx-ce-${prefix}plain`]) {
    const filter = kurrent.streamNameFilter({ prefixes: [start] });
    assert.deepEqual(types(await all(client.readAll({ filter }))), ["A", "B"]);
  }
  const links = await all(client.readStream(`$ce-${prefix}plain`, { resolveLinkTos: true }));
  assert.deepEqual(links.map((one) => [one.link.revision, one.event.type]), [[0n, "A"], [1n, "B"]]);
  await assert.rejects(all(client.readStream(`${stream}x`)), { type: "stream-not-found" });
  const large = [1, 2, 3, 4].map(() => binaryEvent({ type: "C", data: new Uint8Array(900_000) }));
  await assert.rejects(client.appendToStream(stream, large), { type: "maximum-append-size-exceeded" });
});

test("appends to several streams", async () => {
  const part = (name, expectedState) => ({ streamName: prefix + name, expectedState, events: [event("A")] });
  const { responses } = await client.multiStreamAppend([part("left", NO_STREAM), part("right", "any")]);
  assert.deepEqual(responses.map((one) => one.revision), [0n, 0n]);
  await assert.rejects(client.multiStreamAppend([part("left", 0n), part("right", 4n)]), { type: "wrong-expected-version" });
  assert.equal((await all(client.readStream(`${prefix}left`))).length, 1);
});

test("appends records under checks of any streams", async () => {
  const [a, b, guard, gone, dead] = ["a", "b", "guard", "gone", "dead"].map((name) => `${prefix}records${name}`);
  const records = (...streams) => streams.map((streamName, i) => ({ streamName, record: event(`E${i}`) }));
  const check = (streamName, expectedState) => ({ streamName, expectedState });
  await append(guard, "A");
  await append(gone, "A");
  await client.deleteStream(gone);
  await client.tombstoneStream(dead);

  const first = [records(a, b, a), [check(guard, 0n), check(a, NO_STREAM), check(gone, -5n), check(dead, -6n)]];
  const written = await client.appendRecords(...first);
  assert.deepEqual(written.responses, [{ streamName: a, revision: 1n }, { streamName: b, revision: 0n }]);
  await append(guard, "B");
  await append(gone, "B");
  assert.deepEqual(await client.appendRecords(...first), written);

  const violated = (checkIndex, streamName, expectedState, actualState) => ({ checkIndex, streamName, expectedState, actualState });
  await assert.rejects(client.appendRecords(records(a), [check(a, 1n), check(guard, 0n), check(gone, -5n), check(dead, NO_STREAM)]), {
    violations: [violated(1, guard, 0n, 1n), violated(2, gone, -5n, 1n), violated(3, dead, "no_stream", -6n)],
  });
  await assert.rejects(client.appendRecords(records(a), [check(gone, -5n)]), { violations: [violated(0, gone, -5n, 1n)] });
  await assert.rejects(client.appendRecords(records(a, dead)), { type: "stream-tombstoned" });
  await assert.rejects(client.appendRecords(records(a), [check(a, "any")]), /not -2/);
  await assert.rejects(client.appendRecords(records(a), [check(a, 1n), check(a, 1n)]), /more than one check/);
  assert.deepEqual(types(await all(client.readStream(a))), ["E0", "E2"]);
});

test("keeps metadata, deletes and tombstones", async () => {
  const stream = `${prefix}kept`;
  await append(stream, "A", "B");
  await client.setStreamMetadata(stream, { maxCount: 1, owner: "shop" });
  assert.deepEqual((await client.getStreamMetadata(stream)).metadata, { maxCount: 1, owner: "shop" });
  assert.deepEqual(types(await all(client.readStream(stream))), ["B"]);
  await assert.rejects(client.deleteStream(stream, { expectedRevision: 0n }), { type: "wrong-expected-version" });
  assert.ok((await client.deleteStream(stream)).position.commit > 0n);
  await assert.rejects(all(client.readStream(stream)), { type: "stream-not-found" });
  await client.tombstoneStream(stream);
  await assert.rejects(append(stream, "C"), { type: "stream-deleted", streamName: stream });
  await assert.rejects(all(client.readStream(stream)), { type: "stream-deleted" });
});

test("subscribes", async () => {
  const stream = `${prefix}followed`;
  const { position } = await append(stream, "A");
  const toStream = client.subscribeToStream(stream);
  const caughtUp = once(toStream, "caughtUp");
  const next = reader(toStream);
  assert.equal((await next()).event.type, "A");
  await caughtUp;
  const checkpoints = [];
  const filter = kurrent.eventTypeFilter({
    prefixes: [`${prefix}.`],
    checkpointReached: (subscription, at) => checkpoints.push(at.commit),
  });
  await append(stream, `${prefix}x`, `${prefix}.y`);
  const toAll = client.subscribeToAll({ fromPosition: position, filter });
  const toUsers = client.subscribeToAll({ fromPosition: position, filter: kurrent.excludeSystemEvents() });
  assert.equal((await next()).event.type, `${prefix}x`);
  const seen = [];
  toAll.on("data", (one) => seen.push(one));
  await eventually(() => assert.ok(checkpoints.some((at) => at > position.commit + 1n)));
  assert.deepEqual(types(seen), [`${prefix}.y`]);
  assert.doesNotMatch((await reader(toUsers)()).event.type, /^\$/);
  await Promise.all([toStream, toAll, toUsers].map((one) => one.unsubscribe()));
});

for (const kind of ["Stream", "All"]) {
  test(`runs a persistent subscription to ${kind}`, async () => {
    const stream = `${prefix}shared${kind}`;
    const group = `${prefix}group${kind}`;
    const source = kind === "All" ? [] : [stream];
    const call = (method, ...more) => client[method.replace("*", kind)](...source, ...more);
    const settings = kurrent[`persistentSubscriptionTo${kind}SettingsFromDefaults`]({ startFrom: START });
    const options = kind === "All" ? { filter: kurrent.streamNameFilter({ prefixes: [stream] }) } : {};
    const info = () => call("getPersistentSubscriptionTo*Info", group);
    await call("createPersistentSubscriptionTo*", group, settings, options);
    await assert.rejects(call("createPersistentSubscriptionTo*", group, settings), { type: "persistent-subscription-exists" });
    await call("updatePersistentSubscriptionTo*", group, { ...settings, maxRetryCount: 3, consumerStrategyName: kurrent.PINNED });
    const { maxRetryCount, consumerStrategyName, startFrom } = (await info()).settings;
    assert.deepEqual([maxRetryCount, consumerStrategyName, startFrom], [3, kurrent.PINNED, START]);

    await append(stream, "A");
    const subscription = call("subscribeToPersistentSubscriptionTo*", group);
    const next = reader(subscription);
    await subscription.nack(RETRY, "busy", await next());
    const again = await next();
    assert.equal(again.retryCount, 1);
    await subscription.nack(PARK, "bad", again);
    await eventually(async () => assert.equal((await info()).stats.parkedMessageCount, 1n));
    await call("replayParkedMessagesTo*", group);
    await subscription.ack(await next());
    await eventually(async () => assert.equal((await info()).stats.parkedMessageCount, 0n));
    await subscription.unsubscribe();

    await client.restartPersistentSubscriptionSubsystem();
    for (const list of [await call("listPersistentSubscriptionsTo*"), await client.listAllPersistentSubscriptions()]) {
      assert.ok(list.some((one) => one.groupName === group));
    }
    await call("deletePersistentSubscriptionTo*", group);
    await assert.rejects(info(), { type: "persistent-subscription-does-not-exist" });
  });
}

test("manages a projection", async () => {
  const stream = `${prefix}counted`;
  const name = `${prefix}count`;
  const source = (step) =>
    `fromStream("${stream}").when({$init: () => ({n: 0}), $any(s) { s.n += ${step}; }}).transformBy(s => ({twice: 2 * s.n}));`;
  const reaches = (n) => eventually(async () => assert.deepEqual(await client.getProjectionState(name), { n }));
  const status = async () => (await client.getProjectionStatus(name)).projectionStatus;
  await append(stream, "A", "B");
  await client.createProjection(name, source(1), { emitEnabled: true, trackEmittedStreams: true });
  await reaches(2);
  assert.deepEqual(await client.getProjectionResult(name), { twice: 4 });
  assert.ok((await client.listProjections()).some((one) => one.name === name));
  for (const stop of ["disableProjection", "abortProjection"]) {
    await client[stop](name);
    assert.equal(await status(), "Stopped");
    await client.enableProjection(name);
    assert.equal(await status(), "Running");
  }
  await client.updateProjection(name, source(10));
  await reaches(20);
  await client.resetProjection(name);
  await client.restartSubsystem();
  await reaches(20);
  await client.deleteProjection(name);
  await assert.rejects(status(), { type: "not-found" });
});

test("an append returns only after its event, and all before it, are acknowledged", async () => {
  const stream = `${prefix}order-1`;
  const subscription = client.subscribeToPersistentSubscriptionToStream(stream, `${prefix}gate`);
  const next = reader(subscription);
  let returned = false;
  const held = append(stream, "Placed").then(() => (returned = true));
  const placed = await next();

  const later = append(stream, "Paid").then(() => (returned = true));
  await subscription.ack(await next());
  await assert.rejects(append(`${prefix}hasty-1`, "Packed", "Shipped"), (failure) => {
    assert.match(failure.message, new RegExp(`committed at position.*${prefix}gate`));
    assert.deepEqual(failure._raw.metadata.get("tidemark-revision"), ["1"]);
    return true;
  });
  assert.equal(returned, false);
  await subscription.ack(placed);

  assert.deepEqual(await Promise.all([held, later]), [true, true]);
  await subscription.unsubscribe();
});

test("goes on after the leader is killed", { skip: !process.env.CAN_LOSE_LEADER }, async () => {
  const stream = `${prefix}survivor`;
  await append(stream, "Before");
  console.log("kill the leader");
  await once(process.stdin, "data");

  const repeated = event("After");
  await eventually(() => client.appendToStream(stream, repeated));

  const subscription = client.subscribeToStream(stream);
  const next = reader(subscription);
  assert.deepEqual(types([await next(), await next()]), ["Before", "After"]);
  await subscription.unsubscribe();
  // The client's reads have a connection of their own, for which it never looks for another node.
  const fresh = KurrentDBClient.connectionString(process.env.KURRENT_URL);
  assert.deepEqual(types(await all(fresh.readStream(stream))), ["Before", "After"]);
  await fresh.dispose();
});
