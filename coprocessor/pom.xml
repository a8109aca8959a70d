<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sidekey</groupId>
  <artifactId>coprocessor</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>What the coprocessor is compiled against: the oldest HBase that it runs on.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>2.4.18</version>
    </dependency>
  </dependencies>
</project>
