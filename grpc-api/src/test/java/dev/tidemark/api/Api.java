package dev.tidemark.api;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.FileDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** An API as the facts that its callers rely on, over gRPC or in JSON. */
final class Api {
  private final Set<String> facts = new TreeSet<>();

  private Api(FileDescriptorSet files) {
    for (var file : files.getFileList()) {
      addTypes(file.getPackage(), file.getMessageTypeList(), file.getEnumTypeList());
      for (var service : file.getServiceList()) {
        for (var method : service.getMethodList()) {
          facts.add(
              "rpc %s.%s.%s(%s%s) returns (%s%s)"
                  .formatted(
                      file.getPackage(),
                      service.getName(),
                      method.getName(),
                      method.getClientStreaming() ? "stream " : "",
                      method.getInputType(),
                      method.getServerStreaming() ? "stream " : "",
                      method.getOutputType()));
        }
      }
    }
  }

  /** What held of {@code earlier} and does not hold of {@code later}. */
  static Set<String> broken(FileDescriptorSet earlier, FileDescriptorSet later) {
    Set<String> lost = new Api(earlier).facts;
    lost.removeAll(new Api(later).facts);
    return lost;
  }

  /** The compiled form of every source file. */
  static FileDescriptorSet current() throws IOException, ReflectiveOperationException {
    var set = FileDescriptorSet.newBuilder();
    try (var sources = Files.list(Path.of("src/main/proto/tidemark/v1"))) {
      for (Path source : sources.sorted().toList()) {
        String name = source.getFileName().toString().replace(".proto", "Proto");
        String outer = name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
        Object file =
            Class.forName("dev.tidemark.v1." + outer).getMethod("getDescriptor").invoke(null);
        set.addFile(((FileDescriptor) file).toProto());
      }
    }
    return set.build();
  }

  private void addTypes(
      String scope, List<DescriptorProto> messages, List<EnumDescriptorProto> enums) {
    for (var type : enums) {
      for (var value : type.getValueList()) {
        facts.add(
            "value %s.%s.%s = %s"
                .formatted(scope, type.getName(), value.getName(), value.getNumber()));
      }
    }
    for (var message : messages) {
      String name = scope + "." + message.getName();
      facts.add("message " + name);
      for (var field : message.getFieldList()) {
        facts.add(
            "field %s.%s = %s: %s %s%s, oneof '%s', json_name '%s'"
                .formatted(
                    name,
                    field.getName(),
                    field.getNumber(),
                    field.getLabel(),
                    field.getType(),
                    field.getTypeName(),
                    field.hasOneofIndex()
                        ? message.getOneofDecl(field.getOneofIndex()).getName()
                        : "",
                    field.getJsonName()));
      }
      addTypes(name, message.getNestedTypeList(), message.getEnumTypeList());
    }
  }
}
