/* The tool's commands for a secured cluster. */

import java.io.IOException;
import java.io.PrintStream;
import java.security.SecureRandom;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.security.EncryptionUtil;
import org.apache.hadoop.hbase.security.access.GetUserPermissionsRequest;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.access.UserPermission;
import org.apache.hadoop.hbase.security.visibility.VisibilityClient;
import org.apache.hadoop.hbase.util.Bytes;

record Rights(Admin admin, PrintStream out) {
  private static Permission.Builder scope(Command command) {
    String name = command.word(1);
    if (name.equals("@")) return Permission.newBuilder();
    if (name.startsWith("@")) return Permission.newBuilder(name.substring(1));
    Permission.Builder scope = Permission.newBuilder(command.table());
    if (command.has(4)) scope.withFamily(Bytes.toBytes(command.word(4)));
    if (command.has(5)) scope.withQualifier(Bytes.toBytes(command.word(5)));
    return scope;
  }

  void grant(Command command) throws IOException {
    String user = command.word(2), rights = command.word(3);
    if (rights.equals("-")) admin.revoke(new UserPermission(user, scope(command).build()));
    else {
      Permission permission = scope(command).withActionCodes(Bytes.toBytes(rights)).build();
      admin.grant(new UserPermission(user, permission), false);
    }
  }

  void list(TableName table) throws IOException {
    for (UserPermission each :
        admin.getUserPermissions(GetUserPermissionsRequest.newBuilder(table).build())) {
      StringBuilder rights = new StringBuilder();
      for (Permission.Action action : each.getPermission().getActions())
        rights.append((char) action.code());
      out.println(each.getUser() + " " + rights);
    }
  }

  void encrypt(TableName table) throws IOException {
    byte[] key = new byte[16];
    new SecureRandom().nextBytes(key);
    byte[] wrapped = EncryptionUtil.wrapKey(admin.getConfiguration(), key, "AES");
    for (ColumnFamilyDescriptor family : admin.getDescriptor(table).getColumnFamilies())
      admin.modifyColumnFamily(
          table,
          ColumnFamilyDescriptorBuilder.newBuilder(family)
              .setEncryptionType("AES")
              .setEncryptionKey(wrapped)
              .build());
  }

  void defineLabel(String label, String user) throws IOException {
    try {
      VisibilityClient.addLabel(admin.getConnection(), label);
      VisibilityClient.setAuths(admin.getConnection(), new String[] {label}, user);
    } catch (Throwable failure) {
      throw new IOException(failure);
    }
  }
}
