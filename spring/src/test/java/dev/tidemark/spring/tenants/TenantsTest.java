package dev.tidemark.spring.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.app.NoTenantException;
import dev.tidemark.app.Tidemark;
import dev.tidemark.app.decider.Boundary;
import dev.tidemark.app.decider.Commands;
import dev.tidemark.app.query.History;
import dev.tidemark.client.Admin;
import dev.tidemark.client.Read;
import dev.tidemark.test.TidemarkTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.jdbc.core.JdbcTemplate;

/** The pool is smaller than the number of tenants, and the log of "absent" never exists. */
@TidemarkTest
@SpringBootTest(
    classes = Hotel.class,
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = {
      "management.endpoint.health.show-details=always",
      "spring.datasource.hikari.maximum-pool-size=2",
      "spring.jpa.open-in-view=false"
    })
class TenantsTest {
  @Autowired TestRestTemplate http;
  @Autowired JdbcTemplate jdbc;
  @Autowired Tidemark tidemark;
  @Autowired Hotel.Tenants tenants;
  @Autowired Commands<String, Boolean> rooms;

  private Admin admin() {
    return tidemark.log("default").client().admin();
  }

  @BeforeEach
  void createLogs() {
    admin().createLog("acme");
    admin().createLog("globex");
  }

  private int book(String tenant, String room) {
    var headers = new HttpHeaders();
    if (!tenant.isEmpty()) {
      headers.set("Tenant", tenant);
    }
    return http.postForEntity("/rooms/" + room, new HttpEntity<>(headers), String.class)
        .getStatusCode()
        .value();
  }

  private List<String> billed(String log) {
    return History.of(tidemark.log(log), Hotel.Billed.class).toList().stream()
        .map(bill -> bill.event().log())
        .toList();
  }

  @Test
  void commandsHandlersAndReadModelsKeepToTheTenantsLog() {
    assertThat(book("acme", "1")).isEqualTo(200);
    assertThat(book("acme", "1")).isEqualTo(409);
    assertThat(book("globex", "1")).isEqualTo(200);
    assertThat(book("globex", "2")).isEqualTo(200);

    assertThat(jdbc.queryForList("SELECT tenant || room FROM stay", String.class))
        .containsOnlyOnce("acme1", "globex1", "globex2")
        .doesNotContain("acme2");
    assertThat(billed("acme")).containsExactly("acme");
    assertThat(billed("globex")).containsExactly("globex", "globex");
    try (Tidemark.Scope unused = tidemark.enter("acme")) {
      assertThat(rooms.state(Boundary.stream("room-1"))).isTrue();
      assertThat(rooms.state(Boundary.stream("room-2"))).isFalse();
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(http.getForObject("/actuator/health/tidemark", String.class))
                    .startsWith("{\"status\":\"UP\"")
                    .contains(
                        "\"stays\":{\"state\":\"RUNNING\"", "there is no log \\\"absent\\\""));
  }

  @Test
  void withoutATenantNothingIsWritten() {
    assertThat(book("", "3")).isEqualTo(400);
    assertThat(book("default", "3")).isEqualTo(400);
    assertThat(book("absent", "3")).isEqualTo(503);
    assertThatThrownBy(() -> rooms.execute("3")).isInstanceOf(NoTenantException.class);

    assertThat(tidemark.log("default").client().read(Read.all())).isEmpty();
    assertThat(admin().listPropagators()).isEmpty();
  }

  @Test
  void aNewTenantGetsTheDeclarationsAndAgainWhenItsLogIsMadeAnew() {
    admin().createLog("initech");
    tenants.logs.add("initech");
    assertThat(book("initech", "4")).isEqualTo(200);
    assertThat(billed("initech")).containsExactly("initech");

    admin().deleteLog("initech");
    jdbc.update("DELETE FROM tidemark_positions WHERE name = 'initech/stays-v1'");
    admin().createLog("initech");
    await().atMost(Duration.ofMinutes(1)).until(() -> book("initech", "4") == 200);
    assertThat(billed("initech")).containsExactly("initech");
  }
}
