/** Certificates, users and what each may do. */
@NullMarked
package dev.tidemark.server.security;

import org.jspecify.annotations.NullMarked;
