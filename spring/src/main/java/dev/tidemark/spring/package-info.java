/**
 * The starter for Spring Boot 3.5 and 4. Its API is the three annotations, {@code TidemarkTenants}
 * and the properties. It puts the beans that are declarations at start-up, and runs those that are
 * handlers and read models.
 *
 * <p>May use: {@code app}, {@code client}, {@code v1}.
 */
@NullMarked
package dev.tidemark.spring;

import org.jspecify.annotations.NullMarked;
