package dev.tidemark.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a method of a {@link TidemarkReadModel} or a {@link TidemarkHandler}. Its one parameter is
 * an event's record, a sealed interface of records, {@code Erased} or {@code Redacted}, or a {@code
 * Recorded} of any of these.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface On {}
