/* The tool's commands on replication peers. */

import java.io.IOException;
import java.io.PrintStream;
import java.util.Set;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfig;
import org.apache.hadoop.hbase.replication.ReplicationPeerDescription;
import org.apache.hadoop.hbase.zookeeper.ZKConfig;

record Peers(Admin admin, PrintStream out) {
  void list(TableName table) throws IOException {
    for (ReplicationPeerDescription peer : admin.listReplicationPeers()) {
      if (peer.getPeerConfig().needToReplicate(table)) out.println(peer.getPeerId());
    }
  }

  /** Its cluster is a znode of this one's ZooKeeper where nobody registers. */
  private void add(String id, String namespace) throws IOException {
    String key = ZKConfig.getZooKeeperClusterKey(admin.getConfiguration()) + "_other/" + namespace;
    admin.addReplicationPeer(
        id,
        ReplicationPeerConfig.newBuilder()
            .setClusterKey(key)
            .setReplicateAllUserTables(false)
            .setNamespaces(Set.of(namespace))
            .build());
  }

  void change(Command command) throws IOException {
    String id = command.word(2);
    switch (command.word(1)) {
      case "add" -> add(id, command.word(3));
      case "disable" -> admin.disableReplicationPeer(id);
      case "enable" -> admin.enableReplicationPeer(id);
      case "remove" -> admin.removeReplicationPeer(id);
      default -> throw new IllegalArgumentException("a peer cannot " + command.word(1));
    }
  }
}
