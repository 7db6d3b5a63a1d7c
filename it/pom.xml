<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tidemark</groupId>
    <artifactId>tidemark</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>tidemark-it</artifactId>
  <description>Multi-process tests, fault runs and benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tidemark</groupId>
      <artifactId>tidemark-server</artifactId>
    </dependency>
  </dependencies>

  <build>
    <finalName>tidemark-it</finalName>
  </build>
</project>
