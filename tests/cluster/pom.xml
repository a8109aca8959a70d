<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sidekey</groupId>
  <artifactId>cluster</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The jars of the test cluster and its tool. Each profile is one folder of them.</description>

  <properties>
    <phoenix.version>5.2.1</phoenix.version>
  </properties>

  <profiles>
    <profile>
      <id>hbase</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.hbase</groupId>
          <artifactId>hbase-server</artifactId>
          <version>${hbase.version}</version>
        </dependency>
      </dependencies>
    </profile>

    <!-- Added to hbase, for a cluster that runs Phoenix. -->
    <profile>
      <id>phoenix</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.hbase</groupId>
          <artifactId>hbase-mapreduce</artifactId>
          <version>${hbase.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.phoenix</groupId>
          <artifactId>phoenix-core-server</artifactId>
          <version>${phoenix.version}</version>
          <exclusions>
            <exclusion><groupId>org.apache.hbase</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.hbase.thirdparty</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>org.apache.phoenix</groupId>
          <artifactId>phoenix-hbase-compat-2.6.0</artifactId>
          <version>${phoenix.version}</version>
        </dependency>
      </dependencies>
    </profile>

    <!-- Phoenix's type classes, for the tool alone. -->
    <profile>
      <id>phoenix-types</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.phoenix</groupId>
          <artifactId>phoenix-core-client</artifactId>
          <version>${phoenix.version}</version>
          <exclusions>
            <exclusion><groupId>org.apache.hbase</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.hbase.thirdparty</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.omid</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.apache.zookeeper</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
