<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- It has no parent, whose versions for the build would be imported too. -->
  <groupId>dev.tidemark</groupId>
  <artifactId>tidemark-bom</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <description>The versions of Tidemark's libraries, and of the gRPC and Protobuf that they are built with.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-grpc-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-app</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-test</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.tidemark</groupId>
        <artifactId>tidemark-server</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.grpc</groupId>
        <artifactId>grpc-bom</artifactId>
        <version>1.85.1</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.google.protobuf</groupId>
        <artifactId>protobuf-bom</artifactId>
        <version>4.36.2</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <!-- It has no code, but "mvn fmt:format" looks for the plugin in every module. -->
          <groupId>com.spotify.fmt</groupId>
          <artifactId>fmt-maven-plugin</artifactId>
          <version>2.29</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
