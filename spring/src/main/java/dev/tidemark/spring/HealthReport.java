package dev.tidemark.spring;

import dev.tidemark.app.declare.Status;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A deployment's status in the words of Spring Boot's health endpoint, whose classes differ between
 * its releases.
 */
record HealthReport(String code, Map<String, Object> details) {
  static HealthReport of(Status status) {
    var details = new LinkedHashMap<String, Object>();
    details.put("reachable", status.reachable());
    details.put("consumers", status.consumers());
    List<Status.State> states =
        status.consumers().values().stream().map(Status.Consumer::state).toList();
    if (!status.reachable() || states.contains(Status.State.STOPPED)) {
      return new HealthReport("DOWN", details);
    }
    return new HealthReport(
        states.contains(Status.State.REPLACED) ? "OUT_OF_SERVICE" : "UP", details);
  }

  static HealthReport down(String problem) {
    return new HealthReport("DOWN", Map.of("problem", problem));
  }

  /** One tenant's trouble must not take the instance away from the others. */
  static HealthReport ofTenants(Map<String, HealthReport> byLog) {
    var logs = new LinkedHashMap<String, Object>();
    byLog.forEach(
        (log, report) -> logs.put(log, Map.of("status", report.code, "details", report.details)));
    List<String> codes = byLog.values().stream().map(HealthReport::code).distinct().toList();
    return new HealthReport(
        codes.equals(List.of("DOWN"))
            ? "DOWN"
            : codes.contains("OUT_OF_SERVICE") ? "OUT_OF_SERVICE" : "UP",
        Map.of("logs", logs));
  }
}
