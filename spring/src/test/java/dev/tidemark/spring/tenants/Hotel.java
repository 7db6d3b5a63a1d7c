package dev.tidemark.spring.tenants;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.decider.Boundary;
import dev.tidemark.app.decider.Commands;
import dev.tidemark.app.decider.Decider;
import dev.tidemark.app.decider.Decision;
import dev.tidemark.app.declare.Policy;
import dev.tidemark.app.event.EventType;
import dev.tidemark.spring.On;
import dev.tidemark.spring.TidemarkHandler;
import dev.tidemark.spring.TidemarkReadModel;
import dev.tidemark.spring.TidemarkTenants;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** An application for tests, whose tenant is a header of the request. */
@SpringBootApplication
public class Hotel {
  @EventType("Booked")
  public record Booked(String room) {}

  @EventType("Billed")
  public record Billed(String log) {}

  static final class Rooms implements Decider<String, Boolean, Booked> {
    @Override
    public Boundary boundary(String room) {
      return Boundary.stream("room-" + room);
    }

    @Override
    public Boolean initialState() {
      return false;
    }

    @Override
    public Boolean evolve(Boolean booked, Booked event) {
      return true;
    }

    @Override
    public Decision<Booked> decide(String room, Boolean booked) {
      return booked ? Decision.reject("it is taken") : Decision.of(new Booked(room));
    }
  }

  static final class Bills implements Decider<String, Boolean, Billed> {
    @Override
    public Boundary boundary(String log) {
      return Boundary.stream("bills");
    }

    @Override
    public Boolean initialState() {
      return false;
    }

    @Override
    public Boolean evolve(Boolean billed, Billed event) {
      return true;
    }

    @Override
    public Decision<Billed> decide(String log, Boolean billed) {
      return Decision.of(new Billed(log));
    }
  }

  @Component
  static final class Tenants implements TidemarkTenants {
    final Set<String> logs = new CopyOnWriteArraySet<>(Set.of("acme", "globex", "absent"));

    @Override
    public String currentLog() {
      return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes web
          ? web.getRequest().getHeader("Tenant")
          : null;
    }

    @Override
    public Set<String> logs() {
      return logs;
    }
  }

  @TidemarkReadModel(name = "stays")
  record Stays(Tidemark tidemark, JdbcTemplate jdbc) {
    Stays {
      jdbc.execute("CREATE TABLE stay (tenant VARCHAR(64), room VARCHAR(64))");
    }

    @On
    void on(Booked booked) {
      jdbc.update("INSERT INTO stay VALUES (?, ?)", tidemark.logName(), booked.room());
    }
  }

  @TidemarkHandler(name = "billing")
  record Billing(Tidemark tidemark, Commands<String, Boolean> bills) {
    @On
    void on(Booked booked) {
      bills.withPolicy("none").execute(tidemark.logName());
    }
  }

  @RestController
  public record Api(Commands<String, Boolean> rooms) {
    @PostMapping("/rooms/{room}")
    void book(@PathVariable("room") String room) {
      rooms.withPolicy("booked").execute(room);
    }
  }

  @Bean
  Commands<String, Boolean> rooms(Tidemark tidemark) {
    return Commands.of(tidemark, new Rooms());
  }

  @Bean
  Commands<String, Boolean> bills(Tidemark tidemark) {
    return Commands.of(tidemark, new Bills());
  }

  @Bean
  Policy booked() {
    return Policy.named("booked").all("stays", "billing").timeout(Duration.ofMinutes(1));
  }
}
