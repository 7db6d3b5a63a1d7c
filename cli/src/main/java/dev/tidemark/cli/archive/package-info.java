/**
 * The options that name an archive, and the store on S3. They are here so that a program which
 * embeds a node does not get the AWS SDK.
 *
 * <p>May use: {@code log}.
 */
@NullMarked
package dev.tidemark.cli.archive;

import org.jspecify.annotations.NullMarked;
