package dev.tidemark.spring;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * With a bean of this type, each tenant has a log. The {@code Tidemark} bean and all that is made
 * of it act on the current tenant's, and the declarations are put into every tenant's and run
 * there.
 */
public interface TidemarkTenants {
  /**
   * The log of the tenant that this thread works for, or null if there is none. It is called for
   * each use of Tidemark, so it must be quick.
   */
  @Nullable String currentLog();

  /**
   * The logs of all tenants. Any other is refused. It is called on any thread: at start-up, every
   * five seconds, and when a log is used that it has not named yet.
   */
  Collection<String> logs();
}
