<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tidemark</groupId>
    <artifactId>tidemark</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>tidemark-client</artifactId>
  <description>The Java client.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tidemark</groupId>
      <artifactId>tidemark-grpc-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty-shaded</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Tests resolve names from this file alone. -->
          <argLine>-Djdk.net.hosts.file="${project.basedir}/src/test/resources/hosts" -Xmx1g -XX:TieredStopAtLevel=1</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <configuration>
          <rules>
            <bannedDependencies>
              <message>An application that uses the client gets gRPC, Protobuf and what they need, and nothing else.</message>
              <excludes>
                <exclude>dev.tidemark</exclude>
                <exclude>*:*:*:*:compile</exclude>
                <exclude>*:*:*:*:runtime</exclude>
              </excludes>
              <includes>
                <include>dev.tidemark:tidemark-grpc-api</include>
                <include>io.grpc</include>
                <include>io.perfmark</include>
                <include>com.google.android:annotations</include>
                <include>com.google.api.grpc</include>
                <include>com.google.code.findbugs</include>
                <include>com.google.code.gson</include>
                <include>com.google.errorprone</include>
                <include>com.google.guava</include>
                <include>com.google.j2objc</include>
                <include>com.google.protobuf</include>
                <include>org.codehaus.mojo:animal-sniffer-annotations</include>
                <include>org.jspecify</include>
              </includes>
            </bannedDependencies>
          </rules>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
