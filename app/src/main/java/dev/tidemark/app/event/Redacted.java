package dev.tidemark.app.event;

import java.util.List;

/**
 * What is left of an event that has been erased with its facts kept. Handlers and read models get
 * it in place of an event of one of their types, if they have code for this class.
 *
 * @param type the name that it was stored under
 * @param tags without the one that was erased
 */
public record Redacted(String type, List<String> tags) {}
