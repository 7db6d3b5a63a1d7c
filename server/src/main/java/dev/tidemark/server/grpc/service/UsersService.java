package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.UserAccounts;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.CreateTokenResponse;
import dev.tidemark.v1.ListUsersRequest;
import dev.tidemark.v1.ListUsersResponse;
import dev.tidemark.v1.PutUserRequest;
import dev.tidemark.v1.TokenRequest;
import dev.tidemark.v1.UserRequest;
import dev.tidemark.v1.UserResponse;
import dev.tidemark.v1.UsersGrpc;
import io.grpc.stub.StreamObserver;

/** Users and their tokens. */
final class UsersService extends UsersGrpc.UsersImplBase {
  private final UserAccounts users;
  private final UnaryCalls unary;

  UsersService(UserAccounts users, UnaryCalls unary) {
    this.users = users;
    this.unary = unary;
  }

  @Override
  public void putUser(PutUserRequest request, StreamObserver<UserResponse> caller) {
    unary.answer(caller, deadline -> users.put(request, AccessCheck.log(), deadline));
  }

  @Override
  public void deleteUser(UserRequest request, StreamObserver<UserResponse> caller) {
    unary.answer(caller, deadline -> users.delete(request.getName(), deadline));
  }

  @Override
  public void listUsers(ListUsersRequest request, StreamObserver<ListUsersResponse> caller) {
    unary.answer(caller, users::list);
  }

  @Override
  public void createToken(TokenRequest request, StreamObserver<CreateTokenResponse> caller) {
    unary.answer(caller, deadline -> users.createToken(request, deadline));
  }

  @Override
  public void revokeToken(TokenRequest request, StreamObserver<UserResponse> caller) {
    unary.answer(caller, deadline -> users.revokeToken(request, deadline));
  }
}
